import { formatAccountName } from '../../../shared/domain/accounts/account.ts';
import { parseCredentialId } from '../../../shared/domain/accounts/credential.ts';
import type { Credential } from '../../../shared/domain/accounts/schema.ts';
import type { Clock } from '../../../shared/platform/clock/clock.ts';
import { connectHub } from '../../login/hub-connection.ts';
import type { OutputFormat } from '../flags/flags.ts';
import { type OutputColumns, printData, printLine, printList, printProgress } from '../output/output.ts';
import { type AccountFlags, resolveAccount } from './subject-flags.ts';

interface CreateFlags extends AccountFlags {
  cluster?: string;
  description?: string;
  for?: string;
  until?: string;
  output: OutputFormat;
}

export async function createCredential(flags: CreateFlags): Promise<void> {
  const { cluster, description, output } = flags;
  const hub = await connectHub();
  const account = await resolveAccount(hub, flags);
  const lifetime = { for: flags.for, expiresAt: flags.until };
  const credential = await hub.createCredential({ ...account, cluster, description, ...lifetime });

  const { id, expiresAt, token } = credential;
  printProgress(
    `Credential ${id} acts as ${formatAccountName(credential)} until ${expiresAt}. Its token is not shown again.`,
  );
  if (output === 'table') console.log(token);
  else await printData(credential, output);
}

export async function listCredentials({ output }: { output: OutputFormat }, clock: Clock): Promise<void> {
  const hub = await connectHub();
  const credentials = await hub.credentials();
  await printList(credentials, output, buildCredentialColumns(clock.now()), 'There are no hub credentials.');
}

/** Also accepts a token, which contains its id, because someone who finds a leaked token has only that token. */
export async function revokeCredentials(idsOrTokens: string[]): Promise<void> {
  const hub = await connectHub();
  for (const idOrToken of idsOrTokens) {
    const credential = await hub.revokeCredential(parseCredentialId(idOrToken) ?? idOrToken);
    printLine(`revoked ${credential.id} of ${formatAccountName(credential)}`);
  }
}

function buildCredentialColumns(now: number): OutputColumns<Credential> {
  return {
    ID: ({ id }) => id,
    ACCOUNT: formatAccountName,
    CLUSTER: ({ cluster }) => cluster ?? '*',
    EXPIRES: ({ expiresAt }) => (Date.parse(expiresAt) > now ? expiresAt : `${expiresAt} (expired)`),
    'CREATED BY': ({ createdBy }) => createdBy,
    DESCRIPTION: ({ description }) => description,
  };
}
