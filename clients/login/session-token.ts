import type { Clock } from '../../shared/platform/clock/clock.ts';
import { FleetgateError, getErrorMessage, hasCode } from '../../shared/platform/errors/fleetgate-error.ts';
import { readSession, runWithSessionLock, saveSession } from './saved-login.ts';
import { buildSession, formatLoginCommand, type LoginSession, type SessionKey } from './session.ts';

const REFRESH_RETRY_DELAY_MS = 5000;

type RefreshableSession = LoginSession & { refreshToken: string };

/**
 * Returns the saved session with an unexpired token, and refreshes the token without user interaction if that is due.
 * Throws `Unauthorized`, with the reason `sign-in-expired`, when the user must sign in again.
 */
export async function getValidSession(key: SessionKey, clock: Clock): Promise<LoginSession | undefined> {
  let session = await readSession(key);
  if (session && isRefreshDue(session, clock.now())) session = await refreshSavedSession(key, clock);
  if (!session || session.expiresAt > clock.now()) return session;

  const { refreshToken, failure } = session;
  if (refreshToken) throw new FleetgateError('Unavailable', `cannot refresh your sign-in: ${failure?.message}`);
  const detail = failure ? ` (${failure.message})` : '';
  throw new FleetgateError('Unauthorized', `your sign-in has expired${detail}; run: ${formatLoginCommand(key)}`, {
    reason: 'sign-in-expired',
  });
}

/** Returns the token of the saved session for `hubUrl`, if there is such a session. */
export async function getHubToken(hubUrl: string, clock: Clock): Promise<string | undefined> {
  const session = await getValidSession({ hub: hubUrl }, clock);
  return session?.token;
}

function isRefreshDue(session: LoginSession, now: number): session is RefreshableSession {
  const { refreshAt, refreshToken, failure } = session;
  const hasFailedRecently = failure && now - failure.at < REFRESH_RETRY_DELAY_MS;
  return refreshToken !== undefined && now >= refreshAt && !hasFailedRecently;
}

/** Reads the session again under its lock, so that only the first of several concurrent processes refreshes it. */
function refreshSavedSession(key: SessionKey, clock: Clock): Promise<LoginSession | undefined> {
  return runWithSessionLock(key, async () => {
    const session = await readSession(key);
    if (!session || !isRefreshDue(session, clock.now())) return session;
    const refreshedSession = await refreshSession(session, clock);
    await saveSession(refreshedSession);
    return refreshedSession;
  });
}

/** Returns the session with new tokens, or with `failure` set if the refresh fails. */
async function refreshSession(session: RefreshableSession, clock: Clock): Promise<LoginSession> {
  const { refreshTokens } = await import('./provider.ts');
  let { refreshToken } = session;
  try {
    const tokens = await refreshTokens(session.client, refreshToken);
    // A rotated refresh token must be saved even if `buildSession` throws, because the previous one is now invalid.
    refreshToken = tokens.refresh_token ?? refreshToken;
    return { ...buildSession(session, tokens, clock.now()), refreshToken };
  } catch (error) {
    return {
      ...session,
      refreshToken: hasCode(error, 'Unauthorized') ? undefined : refreshToken,
      failure: { message: getErrorMessage(error), at: clock.now() },
    };
  }
}
