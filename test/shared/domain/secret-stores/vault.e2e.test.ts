import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { systemClock } from '../../../../shared/platform/clock/clock.ts';
import { isToolMissing } from '../../../lab/programs.ts';
import { startServer } from '../../../lab/servers.ts';
import { startVault } from '../../../lab/vault.ts';
import { buildSecretRef, createVaultBackend } from './backends.ts';
import { connectStore, defineStoreContract, SPECIAL_CHARACTER_KEYS } from './contract.ts';

describe.skipIf(isToolMissing('vault'))('Vault', () => {
  let vault;
  let kvV1Backend;
  let kvV2Backend;
  beforeAll(async () => {
    vault = await startVault();
    kvV1Backend = await createVaultBackend(vault, 'v1');
    kvV2Backend = await createVaultBackend(vault, 'v2');
    await Promise.all([kvV1Backend.put('db', '{"a": "b"}'), kvV2Backend.put('db', '{"a": "b"}')]);
  });
  afterAll(() => vault?.stop());

  describe('KV v1', () =>
    defineStoreContract(() => kvV1Backend, {
      keys: SPECIAL_CHARACTER_KEYS,
      preservesJson: true,
      connectToUrl: (server) => connectStore(kvV1Backend, { server }),
    }));
  // KV v2 rounds numbers itself, when they are written.
  describe('KV v2', () =>
    defineStoreContract(() => kvV2Backend, {
      keys: SPECIAL_CHARACTER_KEYS,
      connectToUrl: (server) => connectStore(kvV2Backend, { server }),
    }));

  test('a wrong mount or KV version is never a missing secret', async () => {
    for (const { backend, overrides } of [
      { backend: kvV2Backend, overrides: { path: 'typo' } },
      { backend: kvV2Backend, overrides: { path: 'team/kv-v2/typo' } },
      { backend: kvV2Backend, overrides: { path: 'team/kv-v2/data' } },
      { backend: kvV2Backend, overrides: { version: 'v1' } },
      { backend: kvV1Backend, overrides: { version: 'v2' } },
    ]) {
      for (const token of [vault.token, backend.credentials.token]) {
        expect(await (await connectStore(backend, overrides, { token })).getOutcome('db')).toMatch(/^502 /);
      }
    }
  });

  test('a key is not shortened by the mount or by data/', async () => {
    const { getOutcome } = await connectStore(kvV2Backend);
    expect([await getOutcome('team/kv-v2/db'), await getOutcome('data/db')]).toEqual([
      '404 secret-absent',
      '404 secret-absent',
    ]);
  });

  test('without a path, a key names its mount, which must be a KV engine', async () => {
    expect(await (await connectStore(kvV2Backend, { path: undefined })).readValue('team/kv-v2/db')).toBe('{"a":"b"}');
    const { getOutcome } = await connectStore(kvV1Backend, { path: undefined });
    expect(await getOutcome('team/kv-v1/none')).toBe('404 secret-absent');
    expect(await getOutcome('auth/token/lookup-self')).toBe('502 store-misconfigured');
  });

  /** Each role has an auth mount of its own, so that a test lists and revokes only its own leases. */
  async function connectWithAppRole(mount, roleSettings, clock?) {
    await vault.callVault(`sys/auth/${mount}`, { body: { type: 'approle' } });
    const rolePath = `auth/${mount}/role/broker`;
    await vault.callVault(rolePath, { body: { token_policies: ['read-v2'], token_ttl: '30m', ...roleSettings } });
    const roleId = (await vault.callVault(`${rolePath}/role-id`)).data.role_id;
    const secret = (await vault.callVault(`${rolePath}/secret-id`, { body: {} })).data.secret_id;
    const auth = { appRole: { path: mount, roleId, secretRef: buildSecretRef('secret') } };
    return connectStore(kvV2Backend, { path: undefined, auth }, { secret }, clock);
  }

  test('an AppRole login is shared and renewed, so a single-use secret id is enough', async () => {
    let clockOffsetMs = 0;
    const clock = { ...systemClock, now: () => systemClock.now() + clockOffsetMs };
    const { readValue, getOutcome } = await connectWithAppRole('single-use', { secret_id_num_uses: 1 }, clock);
    await Promise.all([1, 2, 3].map(() => readValue('team/kv-v2/db')));
    expect(await getOutcome('team/kv-v1/db')).toMatch(/^502 /);
    for (let round = 0; round < 3; round++) {
      clockOffsetMs += 25 * 60_000;
      expect(await getOutcome('team/kv-v2/db')).toBe('200');
    }
    const leases = await vault.callVault('sys/leases/lookup/auth/single-use/login?list=true');
    expect(leases.data.keys).toHaveLength(1);
  });

  test('logs in again when its token has been revoked', async () => {
    const { getOutcome } = await connectWithAppRole('revoked', {});
    expect(await getOutcome('team/kv-v2/db')).toBe('200');
    await vault.callVault('sys/leases/revoke-prefix/auth/revoked/login', { body: { sync: true } });
    expect(await getOutcome('team/kv-v2/db')).toBe('200');
  });

  // This edition of Vault ignores namespaces, so a mock responds as OpenBao does for a missing namespace.
  test('sends the namespaces of the login and of the read, and a missing one is a failure', async () => {
    const requests = [];
    const server = await startServer(({ url, headers }, response) => {
      requests.push({ url, namespace: headers['x-vault-namespace'] });
      if (url.endsWith('/login')) response.end('{"auth": {"client_token": "t"}}');
      else response.writeHead(404).end('{"errors": ["namespace not found"]}');
    });
    const auth = { namespace: 'admin', appRole: { roleId: 'r', secretRef: buildSecretRef('token') } };
    const actualOutcome = await (
      await connectStore(kvV2Backend, { server: server.url, namespace: 'admin/team', auth })
    ).getOutcome('db');
    await server.stop();
    expect(actualOutcome).toBe('502 store-misconfigured');
    expect(requests.slice(0, 2)).toEqual([
      { url: '/v1/auth/approle/login', namespace: 'admin' },
      { url: '/v1/team/kv-v2/data/db', namespace: 'admin/team' },
    ]);
  });

  test('a wrong token is rejected', async () => {
    expect(await (await connectStore(kvV2Backend, {}, { token: 'wrong' })).getOutcome('db')).toBe('502 store-refused');
  });

  test('a sealed Vault is a failure', async ({ onTestFinished }) => {
    const sealedVault = await startVault();
    onTestFinished(() => sealedVault.stop());
    const backend = await createVaultBackend(sealedVault, 'v2');
    await sealedVault.seal();
    expect(await (await connectStore(backend)).getOutcome('db')).toBe('502 store-sealed');
  });
});
