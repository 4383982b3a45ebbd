import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempFile } from '../../lab/temp-files.ts';
import { EXAMPLES_DIRECTORY, readConfigFromContext } from './config-files.ts';

const examplePath = join(EXAMPLES_DIRECTORY, 'fleetgate.yaml');
const exampleText = readFileSync(examplePath, 'utf8');

test.each([
  ['an object', () => readConfigFromContext(examplePath).props],
  ['JSON text', () => JSON.stringify(readConfigFromContext(examplePath).props)],
  [
    'a file with a byte-order mark and CRLF',
    () => createTempFile('a.yaml', `\ufeff${exampleText.replaceAll('\n', '\r\n')}`),
  ],
  ['a UTF-16 file', () => createTempFile('a.yaml', Buffer.from(`\ufeff${exampleText}`, 'utf16le'))],
])('the context value may be %s', (_, createContextValue) => {
  const { props } = readConfigFromContext(createContextValue());
  expect(props).toMatchObject({ issuer: { name: 'corp' }, admins: [{ group: 'platform' }] });
});

test.each([
  ['', 'must be one map with issuer and admins'],
  ['issuer:\n  name: a\n name: b\n', '3: is not valid YAML'],
  ['issuer: {}\n---\nadmins: []\n', 'must be one map'],
  ['stack: {account: 012345678901}', 'stack.account: must be in quotes'],
])('the file %j is rejected with an error that names it', (text, message) => {
  expect(() => readConfigFromContext(createTempFile('hub.yaml', text))).toThrow(new RegExp(`hub.yaml:.*${message}`));
});
