import { getErrorMessage } from '../../../shared/platform/errors/fleetgate-error.ts';
import { revokeRefreshToken } from '../../login/provider.ts';
import { deleteSavedHub, deleteSessions, normalizeHubUrl, readSavedHub } from '../../login/saved-login.ts';
import type { LoginSession } from '../../login/session.ts';
import { printProgress } from '../output/output.ts';

export async function runLogout(address: string | undefined, { all }: { all?: boolean }): Promise<void> {
  const savedHub = await readSavedHub().catch(() => undefined);
  const selectedUrl = address ?? (process.env.FLEETGATE_URL?.trim() || savedHub?.url);
  const hubUrl = selectedUrl && !all ? normalizeHubUrl(selectedUrl) : undefined;

  // The tokens are deleted before they are revoked, so that they are deleted even if their issuer is unreachable.
  const sessions = hubUrl || all ? await deleteSessions(hubUrl) : [];
  if (all || hubUrl === savedHub?.url) await deleteSavedHub();
  await Promise.all(sessions.map(revokeSession));

  console.log(sessions.length === 0 ? 'You were not signed in.' : `Signed out of ${hubUrl ?? 'every hub'}.`);
}

async function revokeSession({ client, refreshToken }: LoginSession): Promise<void> {
  if (!refreshToken) return;
  try {
    await revokeRefreshToken(client, refreshToken);
  } catch (error) {
    printProgress(`The refresh token for ${client.clientID} is deleted, but not revoked: ${getErrorMessage(error)}`);
  }
}
