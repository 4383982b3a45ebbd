import { hasCode } from '../../../shared/platform/errors/fleetgate-error.ts';
import type { Client, Identity } from '../../api/index.ts';
import { connectHub } from '../../login/hub-connection.ts';
import type { OutputFormat } from '../flags/flags.ts';
import { printData, printLine } from '../output/output.ts';

const LABEL_WIDTH = 10;

export async function printIdentity({ output }: { output: OutputFormat }): Promise<void> {
  const hub = await connectHub();
  const identity = await fetchIdentity(hub);
  if (output !== 'table') return printData({ hub: hub.url, ...identity }, output);

  const { username, issuer, groups, role } = identity;
  const fields = { Hub: hub.url, Issuer: issuer, Username: username, Groups: groups.join(', '), Role: role };
  for (const [label, value] of Object.entries(fields)) printLine(label.padEnd(LABEL_WIDTH) + value);
}

/**
 * Returns the caller's identity. It falls back to a review if the admin API rejects the token, as it does one for the
 * `reviewAudiences`, or if the listener does not serve the admin API.
 */
export async function fetchIdentity(hub: Client): Promise<Identity> {
  try {
    return await hub.whoami();
  } catch (error) {
    if (!hasCode(error, 'Unauthorized') && !hasCode(error, 'NotFound')) throw error;
    const review = await hub.review({ limit: 1 });
    return { ...review.status.user, role: 'none' };
  }
}
