import { type Clock, formatTimestamp } from '../../../shared/platform/clock/clock.ts';
import { FleetgateError, getErrorMessage, hasCode } from '../../../shared/platform/errors/fleetgate-error.ts';
import { connectHub, findHub } from '../../login/hub-connection.ts';
import { normalizeHubUrl, readSession, runWithSessionLock, saveHub, saveSession } from '../../login/saved-login.ts';
import { type LoginSession, type SignInMethod, validateTokenSize } from '../../login/session.ts';
import { printLine, printProgress } from '../output/output.ts';
import { type ClientFlags, parseClusterClient } from './client-flags.ts';
import { prepareSignIn, readCaFile } from './prepare.ts';
import { runSignIn } from './sign-in.ts';

type LoginFlags = ClientFlags & SignInMethod & { ca?: string };

export async function runLogin(address: string | undefined, flags: LoginFlags, clock: Clock): Promise<void> {
  const hubUrl = await resolveHubUrl(address);
  // A read error is ignored, so that signing in again replaces a corrupt session file.
  const previousSession = await readSession({ hub: hubUrl }).catch(() => undefined);
  const hubCa = (await readCaFile(flags.ca)) ?? previousSession?.hubCa;
  const cluster = parseClusterClient(flags);
  const { device, browser, offline, redirectUrl } = flags;
  const method = { device, browser, offline, redirectUrl };

  const request = await prepareSignIn({ hub: hubUrl, hubCa, cluster, method }, flags.issuer);
  const session = await runSignIn(request, clock);
  // The hub verifies the token before the session is saved, so a failed sign-in never replaces a valid session.
  const user = cluster ? undefined : await verifySession(session);
  await runWithSessionLock(session, () => saveSession(session));
  if (user) await saveHub({ url: hubUrl, ca: hubCa });

  const target = user ? `to ${hubUrl} as ${user.username}` : `for the clusters of client ${cluster?.clientID}`;
  printLine(`Signed in ${target} (issuer ${session.client.name}).`);
  for (const note of listSessionNotes(session)) printProgress(`Note: ${note}.`);
}

async function resolveHubUrl(address: string | undefined): Promise<string> {
  if (!address) return (await findHub()).url;
  return normalizeHubUrl(address.includes('://') ? address : `https://${address}`);
}

/** Sends a review with the session's token, and returns the user that the hub authenticated. */
async function verifySession({ hub: url, hubCa: ca, token }: LoginSession) {
  try {
    const hub = await connectHub({ url, ca, token });
    const review = await hub.review({ limit: 1 });
    return review.status.user;
  } catch (error) {
    const sizeWarning = hasCode(error, 'Unauthorized') ? undefined : validateTokenSize(token);
    const detail = [getErrorMessage(error), sizeWarning].filter(Boolean).join('; ');
    throw new FleetgateError('Invalid', `you signed in, but the hub did not take the token: ${detail}`);
  }
}

function listSessionNotes(session: LoginSession): string[] {
  const notes: string[] = [];
  const sizeWarning = validateTokenSize(session.token);
  if (sizeWarning) notes.push(sizeWarning);
  if (!session.refreshToken) {
    notes.push(`no refresh token came, so this lasts until ${formatTimestamp(session.expiresAt)}`);
  }
  if (session.cluster) return notes;

  const { FLEETGATE_TOKEN, FLEETGATE_URL } = process.env;
  if (FLEETGATE_TOKEN) notes.push('FLEETGATE_TOKEN is set, and is used in place of this sign-in');
  if (FLEETGATE_URL && normalizeHubUrl(FLEETGATE_URL) !== session.hub) {
    notes.push('FLEETGATE_URL still names another hub');
  }
  return notes;
}
