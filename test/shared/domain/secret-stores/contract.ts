import { randomUUID } from 'node:crypto';
import { afterAll, expect, test } from 'vitest';
import { readSecret } from '../../../../shared/domain/federation/read-secret.ts';
import { resolveProvider } from '../../../../shared/domain/secret-stores/descriptors.ts';
import { providerSchema } from '../../../../shared/domain/secret-stores/providers/schema.ts';
import { systemClock } from '../../../../shared/platform/clock/clock.ts';
import { createOutbound } from '../../../../shared/platform/outbound/outbound.ts';
import { parseSchema } from '../../../../shared/platform/validation/validate.ts';
import { startServer } from '../../../lab/servers.ts';

export const BINARY_VALUE = Buffer.from([0xff, 0xfe, 0, 0x80]);
export const SPECIAL_CHARACTER_KEYS = ['/app/db', 'a b', 'a+b', 'a@b', 'a?b=c', 'a#b', '100%', 'a%2Fb', 'é/世'];

const outbound = createOutbound({ allowLoopback: true });
afterAll(() => outbound.close());

/** Creates a client of `backend`. `overrides` replace fields of its provider's configuration. */
export async function connectStore(backend, overrides = {}, credentials = backend.credentials, clock = systemClock) {
  const [providerName] = Object.keys(backend.provider);
  const provider = parseSchema(providerSchema, { [providerName]: { ...backend.provider[providerName], ...overrides } });
  const { descriptor, config } = resolveProvider(provider);
  const getCredential = ({ key }) => credentials[key];
  const client = await descriptor.createClient(config, { clock, outbound, secretsDir: backend.root, getCredential });
  const readResponse = (key, options?) => readSecret(client, { key, ...options });
  return {
    readResponse,
    readValue: async (key, options?) => (await readResponse(key, options)).value,
    /** Returns '200', or the status and reason of the error. */
    getOutcome: (key, options?) =>
      readResponse(key, options).then(
        () => '200',
        ({ status, reason }) => `${status} ${reason}`,
      ),
  };
}

interface StoreCapabilities {
  /** The keys with special characters that the store supports. */
  keys?: string[];
  /** Whether the store preserves JSON text, as opposed to storing a map of strings. */
  preservesJson?: boolean;
  /** The values other than JSON objects that the store supports. */
  rawValues?: (string | Buffer)[];
  /** Creates a client of the store that sends its requests to `url`. */
  connectToUrl?: (url: string) => ReturnType<typeof connectStore>;
}

/** Defines the tests that every store must pass. Each test calls `getBackend` when it runs. */
export function defineStoreContract(getBackend, capabilities: StoreCapabilities) {
  const { keys = [], preservesJson = false, rawValues = [], connectToUrl } = capabilities;
  const generateKey = () => `key-${randomUUID()}`;
  const pem = '-----BEGIN KEY-----\r\nAAAA+/=\n"é世"\n-----END KEY-----\n';

  test('serves a secret whole or by property, byte for byte', async () => {
    const key = generateKey();
    const fields = { pem, empty: '', 'a.b': 'x' };
    await getBackend().put(key, JSON.stringify(fields));
    const { readValue, getOutcome } = await connectStore(getBackend());
    expect(JSON.parse(await readValue(key))).toEqual(fields);
    for (const [property, value] of Object.entries(fields)) expect(await readValue(key, { property })).toBe(value);
    expect(await getOutcome(key, { property: 'other' })).toBe('422 no-such-property');
  });

  test('does not cache values, and returns 404 for a secret that never existed or is deleted', async () => {
    const key = generateKey();
    const { readValue, getOutcome } = await connectStore(getBackend());
    expect(await getOutcome(key)).toBe('404 secret-absent');
    for (const value of ['old', 'new']) {
      await getBackend().put(key, JSON.stringify({ value }));
      expect(await readValue(key, { property: 'value' })).toBe(value);
    }
    await getBackend().remove(key);
    expect(await getOutcome(key)).toBe('404 secret-absent');
  });

  test('serves an older version, and returns 422 for one that does not exist', async () => {
    const key = generateKey();
    const version = await getBackend().put(key, '{"value": "old"}');
    await getBackend().put(key, '{"value": "new"}');
    const { readValue, getOutcome } = await connectStore(getBackend());
    if (version) expect(await readValue(key, { property: 'value', version })).toBe('old');
    for (const missingVersion of ['99', '9'.repeat(32), '../x', '1&version=2']) {
      expect(await getOutcome(key, { version: missingVersion })).toBe('422 no-such-version');
    }
  });

  test.each(keys)('serves the key %s as named', async (key) => {
    await getBackend().put(key, JSON.stringify({ key }));
    expect(await (await connectStore(getBackend())).readValue(key, { property: 'key' })).toBe(key);
  });

  if (preservesJson) {
    test('preserves the digits of numbers', async () => {
      const key = generateKey();
      await getBackend().put(key, '{"n": 3.10, "a": {"id": [12345678901234567890]}}');
      const { readValue } = await connectStore(getBackend());
      expect([await readValue(key, { property: 'n' }), await readValue(key, { property: 'a.id.0' })]).toEqual([
        '3.10',
        '12345678901234567890',
      ]);
    });
  }

  test.each(rawValues)('serves raw value %#', async (content) => {
    const key = generateKey();
    await getBackend().put(key, content);
    const { value, encoding } = await (await connectStore(getBackend())).readResponse(key);
    expect(Buffer.from(value, encoding)).toEqual(Buffer.from(content));
  });

  if (connectToUrl) {
    test.each([404, 200, 302, 500, 'reset'])('a server that is not the store (%s) is a failure', async (status) => {
      const unrelatedServer = await startServer((request, response) =>
        status === 'reset'
          ? request.socket.destroy()
          : response.writeHead(status, { location: '/' }).end('{"errors": []}'),
      );
      const actualOutcome = await (await connectToUrl(unrelatedServer.url)).getOutcome('db');
      await unrelatedServer.stop();
      expect(actualOutcome).toMatch(/^502 /);
    });
  }
}
