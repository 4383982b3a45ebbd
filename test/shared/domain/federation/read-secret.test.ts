import { expect, test } from 'vitest';
import { readSecret } from '../../../../shared/domain/federation/read-secret.ts';

const readFixedSecret = (secret, property?) => readSecret({ readSecret: async () => secret }, { key: 'k', property });
const NUMBERS_JSON = '{"n": 3.10, "id": 12345678901234567890, "e": 1E+3}';
const NESTED_JSON = '{"a.b": "x", "a": {"b": "y", "c.d": [1, {"e": null}], "": {"f": true}}}';

test.each([
  [NUMBERS_JSON, 'n', '3.10'],
  [NUMBERS_JSON, 'id', '12345678901234567890'],
  [NUMBERS_JSON, 'e', '1E+3'],
  [NESTED_JSON, 'a.b', 'x'],
  [NESTED_JSON, 'a.c\\.d', '[1, {"e": null}]'],
  [NESTED_JSON, 'a.c\\.d.0', '1'],
  [NESTED_JSON, 'a.c\\.d.1.e', ''],
  [NESTED_JSON, 'a..f', 'true'],
  ['{"pem": "-----BEGIN\\r\\nx\\u00e9\\n"}', 'pem', '-----BEGIN\r\nxé\n'],
  ['{"0": "zero", "__proto__": "own"}', '__proto__', 'own'],
  ['["first"]', '0', 'first'],
  ['\ufeff{"a": "b"}\r\n', 'a', 'b'],
  [Buffer.from('\ufeff{"a": "b"}', 'utf16le'), 'a', 'b'],
  [new Map([['config.json', Buffer.from(NUMBERS_JSON)]]), 'config.json.n', '3.10'],
])('%s has the property %s', async (secret, property, value) => {
  expect(await readFixedSecret(secret, property)).toEqual({ value });
});

test.each([
  [NESTED_JSON, 'a.b.c'],
  [NESTED_JSON, 'constructor'],
  [NESTED_JSON, 'a.c\\.d.length'],
  [NESTED_JSON, 'a.'.repeat(2)],
  [new Map(), 'a'],
])('%s has no property %s', async (secret, property) => {
  await expect(readFixedSecret(secret, property)).rejects.toMatchObject({ status: 422, reason: 'no-such-property' });
});

test.each(['plain text', '', '{"a": "cut short', '{"a": 1,}', Buffer.from([0xff, 0])])(
  '%s is not JSON',
  async (secret) => {
    await expect(readFixedSecret(secret, 'a')).rejects.toMatchObject({ status: 422, reason: 'not-json' });
  },
);

test('bytes keep their byte-order mark, and are base64 only when they are not UTF-8', async () => {
  expect(await readFixedSecret(Buffer.from('\ufeffé\n'))).toEqual({ value: '\ufeffé\n' });
  expect(await readFixedSecret(Buffer.from([0xff, 0]))).toEqual({ value: '/wA=', encoding: 'base64' });
});

test('a binary part is served as a property, and is never converted to JSON', async () => {
  const secret = new Map([['keystore', Buffer.from([0xff, 0])]]);
  expect(await readFixedSecret(secret, 'keystore')).toEqual({ value: '/wA=', encoding: 'base64' });
  await expect(readFixedSecret(secret)).rejects.toMatchObject({ status: 422, reason: 'binary-part' });
});
