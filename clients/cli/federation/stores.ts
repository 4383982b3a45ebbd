import { buffer } from 'node:stream/consumers';
import { decodeText } from '../../../shared/platform/documents/decode-text.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import type { Client } from '../../api/index.ts';
import { connectHub, findHub } from '../../login/hub-connection.ts';
import type { OutputFormat } from '../flags/flags.ts';
import { type OutputColumns, printLine, printList } from '../output/output.ts';

type CredentialRow = Awaited<ReturnType<Client['storeCredentials']>>[number];
type CheckRow = Awaited<ReturnType<Client['checkStores']>>[number];

const CREDENTIAL_COLUMNS: OutputColumns<CredentialRow> = {
  NAME: ({ name }) => name,
  KEY: ({ key }) => key,
  SERVERS: ({ servers }) => servers.join(','),
  UPDATED: ({ updatedAt }) => updatedAt,
};

const CHECK_COLUMNS: OutputColumns<CheckRow> = {
  STORE: (check) => check.store,
  RESULT: (check) => check.problem ?? 'ok',
};

export async function setCredential(name: string, key: string): Promise<void> {
  // The value is never read from a terminal, which would echo it.
  const value = process.stdin.isTTY ? '' : decodeText(await buffer(process.stdin)).trim();
  if (!value) {
    const example = `fleetgate store credential set ${name} ${key} < FILE`;
    throw new FleetgateError('Invalid', `give the value on standard input, as in: ${example}`);
  }
  const hub = await connectHub();
  const { servers } = await hub.setStoreCredential(name, key, value);
  printLine(`store credential ${name}/${key} set for ${servers.join(', ') || 'the first store that names it'}`);
}

export async function listCredentials({ output }: { output: OutputFormat }): Promise<void> {
  const hub = await connectHub();
  await printList(await hub.storeCredentials(), output, CREDENTIAL_COLUMNS, 'No store credential is set.');
}

export async function deleteCredential(name: string, key: string): Promise<void> {
  const hub = await connectHub();
  await hub.deleteStoreCredential(name, key);
  printLine(`store credential ${name}/${key} deleted`);
}

export async function checkStores(names: string[], flags: { output: OutputFormat; broker?: string }): Promise<void> {
  const target = await findHub();
  const hub = await connectHub(target);
  const broker = await connectHub({ ...target, url: flags.broker ?? target.url });
  const checks = await hub.checkStores(names.length > 0 ? names : undefined, broker);
  await printList(checks, flags.output, CHECK_COLUMNS, 'No store is exposed.');
  if (checks.some((check) => check.problem)) process.exitCode = 1;
}
