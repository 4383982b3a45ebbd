import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { runFleetgate } from '../../lab/hub.ts';
import { createTempFile } from '../../lab/temp-files.ts';

/** Creates a YAML file in which each of 40 aliases refers twice to the previous one, so it expands to 2^40 items. */
function createAliasExpansionFile() {
  const aliases = Array.from({ length: 40 }, (_, index) => `a${index + 1}: &a${index + 1} [*a${index}, *a${index}]`);
  return createTempFile('aliases.yaml', ['a0: &a0 [x]', ...aliases, 'items: *a40'].join('\n'));
}

function createMultiDocumentKubeconfig() {
  return createTempFile('config', 'kind: Config\n---\nkind: Config\n');
}

/** Creates a gzip file that decompresses to 501 MB. */
function createOversizedGzipFile() {
  const compressedMegabyte = gzipSync(Buffer.alloc(2 ** 20));
  return createTempFile('a.gz', Buffer.concat(Array(501).fill(compressedMegabyte)));
}

it.each([
  { command: 'apply -f', getPath: createAliasExpansionFile, message: 'its aliases expand it' },
  { command: 'cluster import a -f', getPath: createAliasExpansionFile, message: 'its aliases expand it' },
  { command: 'cluster tokens a -f', getPath: createAliasExpansionFile, message: 'its aliases expand it' },
  { command: 'cluster add a --kubeconfig', getPath: createAliasExpansionFile, message: 'its aliases expand it' },
  { command: 'cluster add a --kubeconfig', getPath: createMultiDocumentKubeconfig, message: 'several YAML documents' },
  { command: 'cluster import a -f', getPath: createOversizedGzipFile, message: 'over 500 MB once unpacked' },
  { command: 'backup -o', getPath: () => 'json', message: 'It names a file' },
])('$command rejects a file with $message before it calls the hub', async ({ command, getPath, message }) => {
  const env = { FLEETGATE_URL: 'https://hub.invalid' };
  const result = await runFleetgate([...command.split(' '), getPath()], { env });
  expect(result).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining(message) });
});
