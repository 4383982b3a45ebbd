/** Renews and ends the stored session. */
import { type Clock, systemClock } from '../../../shared/platform/clock/clock.ts';
import { hasCode } from '../../../shared/platform/errors/fleetgate-error.ts';
import { deleteSession, readSession, type SessionRenewal, saveSession } from './session-storage.ts';

/** The OpenID library is loaded on demand, because only sign-in, renewal and revocation need it. */
export const importOidcFlow = () => import('./oidc-flow.ts');

/** Concurrent requests share one renewal, because an issuer ends the session if it receives a refresh token twice. */
let pendingRenewal: Promise<void> | undefined;

/** Returns the session's token, after renewing it if that is due. */
export async function getCurrentToken(clock: Clock = systemClock): Promise<string | undefined> {
  const session = readSession();
  if (session?.renewal && session.renewal.dueAt < clock.now()) {
    pendingRenewal ??= renewStoredSession(session.token, session.renewal, clock).finally(() => {
      pendingRenewal = undefined;
    });
    await pendingRenewal;
  }
  return readSession()?.token;
}

async function renewStoredSession(token: string, renewal: SessionRenewal, clock: Clock): Promise<void> {
  const { renewSession } = await importOidcFlow();
  const renewedSession = await renewSession(renewal, clock).catch((error) => {
    // If the issuer rejects the refresh token, `token` is used until it expires.
    if (hasCode(error, 'Unauthorized')) return { token };
    // Any other error is shown, and the next request retries the renewal.
    throw error;
  });
  // The user may have signed out during the renewal.
  if (readSession()) saveSession(renewedSession);
}

export async function signOut(): Promise<void> {
  const renewal = readSession()?.renewal;
  deleteSession();
  if (renewal) {
    try {
      const { revokeRefreshToken } = await importOidcFlow();
      await revokeRefreshToken(renewal);
    } catch (error) {
      // The tab's tokens are already deleted, so a failed revocation does not stop the sign-out.
      reportError(error);
    }
  }
  // The reload discards the data that the page has loaded, so that Back cannot show it.
  history.replaceState(null, '', '/');
  location.reload();
}
