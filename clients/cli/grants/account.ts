import { formatAccountName } from '../../../shared/domain/accounts/account.ts';
import type { DisabledAccount, Disabling } from '../../../shared/domain/accounts/schema.ts';
import { HUB_ISSUER } from '../../../shared/domain/identity/caller.ts';
import { toAccessTableRows } from '../../../shared/domain/who-can/rows.ts';
import { FleetgateError, getErrorMessage } from '../../../shared/platform/errors/fleetgate-error.ts';
import { connectHub } from '../../login/hub-connection.ts';
import { ACCESS_COLUMNS } from '../access/access.ts';
import type { OutputFormat } from '../flags/flags.ts';
import { type OutputColumns, printData, printLine, printLines, printList, printProgress } from '../output/output.ts';
import { type AccountFlags, resolveAccount } from './subject-flags.ts';

interface DisableFlags extends AccountFlags {
  group?: string[];
  reason?: string;
  output: OutputFormat;
}

const ACCOUNT_COLUMNS: OutputColumns<DisabledAccount> = {
  ISSUER: ({ issuer }) => issuer,
  USER: ({ user }) => user,
  DISABLED: ({ disabledAt }) => disabledAt,
  BY: ({ disabledBy }) => disabledBy,
  REASON: ({ reason }) => reason,
};

/** Disables the account, and then lists its native bindings, which the hub cannot revoke. */
export async function disableAccount({ group: groups, reason, output, ...flags }: DisableFlags): Promise<void> {
  const hub = await connectHub();
  const account = await resolveAccount(hub, flags);
  const result = await hub.disableAccount({ ...account, reason });
  for (const warning of result.warnings) printProgress(`Warning: ${warning}`);
  if (output === 'table') printLines(describeDisableResult(result));

  const { clusters, warnings } = await hub.access({ ...account, groups }).catch((cause) => {
    const message = `the account is disabled, but its native bindings cannot be listed: ${getErrorMessage(cause)}`;
    throw new FleetgateError('Unavailable', message, { cause });
  });
  const nativeBindings = toAccessTableRows(clusters).filter(({ via }) => via === 'direct');
  if (output !== 'table') return printData({ ...result, nativeBindings, unsureOf: warnings }, output);

  if (nativeBindings.length > 0) console.log('These native bindings still work in the clusters themselves:');
  await printList(nativeBindings, output, ACCESS_COLUMNS, 'The hub knows of no native binding that remains.');
  if (warnings.length > 0) {
    printProgress('Warning: some clusters may have more; `fleetgate access` says which, and why.');
  }
  if (!groups && account.issuer !== HUB_ISSUER) {
    printProgress('To see the bindings of their groups too, name each with --group.');
  }
}

export async function enableAccount(flags: AccountFlags): Promise<void> {
  const hub = await connectHub();
  const account = await hub.enableAccount(await resolveAccount(hub, flags));
  printLine(`enabled ${formatAccountName(account)}`);
}

export async function listAccounts({ output }: { output: OutputFormat }): Promise<void> {
  const hub = await connectHub();
  await printList(await hub.disabledAccounts(), output, ACCOUNT_COLUMNS, 'No account is disabled.');
}

function describeDisableResult(result: Disabling): string[] {
  const { account, suspendedGrants, revokedCredentials, createdCredentials } = result;
  const counts = `grants suspended: ${suspendedGrants.length}, credentials revoked: ${revokedCredentials.length}`;
  const credentialLines = createdCredentials.map(
    (credential) => `Credential ${credential.id}, which they made for ${formatAccountName(credential)}, still works.`,
  );
  return [`disabled ${formatAccountName(account)} (${counts})`, ...credentialLines];
}
