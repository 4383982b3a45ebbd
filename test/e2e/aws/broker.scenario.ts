import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { AUDIENCE, requestSecret } from '../../functions/broker/federated-hub.ts';
import {
  buildAuthorization,
  buildClusterSecretStore,
  buildFederationServer,
} from '../../functions/broker/manifests.ts';
import { isToolMissing } from '../../lab/programs.ts';
import { sendRequest } from '../../lab/request.ts';
import { startVault } from '../../lab/vault.ts';
import {
  createKubernetesBackend,
  createParameterStoreBackend,
  createSecretsManagerBackend,
  createVaultBackend,
} from '../../shared/domain/secret-stores/backends.ts';
import { trustByDiscovery } from '../federation/discovery.ts';

const SECRET_KEYS = { vault: 'db/creds', cluster: 'db', secrets: 'exposed/db', parameters: '/exposed/db' };

export function defineBrokerTests(fixture) {
  describe.skipIf(isToolMissing('vault'))('with real stores', () => {
    const password = `password-${randomUUID()}`;
    let backends;
    let token;
    const readSecret = (store, remoteRef) => requestSecret(fixture.hub.url, token, store, remoteRef);
    const postAsWorkload = (path) =>
      sendRequest(fixture.hub.url + path, { method: 'POST', headers: { 'x-workload-token': token } });

    /** Requests `key` from Vault twice: once in the request body, and once in the path. */
    async function readByBodyAndPath(key) {
      return [
        await readSecret('vault', { key }),
        await postAsWorkload(`/secretstore/vault/secrets/${encodeURIComponent(key)}`),
      ];
    }

    async function dumpLogsAndCredentialItems() {
      const { lambdas, table } = fixture.hub;
      const items = await table.query('credential#store#values');
      return [...lambdas.broker.logLines, ...lambdas.admin.logLines, JSON.stringify(items)].join('\n');
    }

    async function expectNoPlaintextSecrets() {
      const dump = await dumpLogsAndCredentialItems();
      for (const secret of [password, token, backends.vault.credentials.token, backends.cluster.credentials.bearer]) {
        expect(dump).not.toContain(secret.slice(-24));
      }
    }

    beforeAll(async () => {
      const { hub, cluster } = fixture;
      backends = {
        vault: await createVaultBackend(hub.stopWithHub(await startVault()), 'v2'),
        cluster: await createKubernetesBackend(cluster),
        secrets: createSecretsManagerBackend(hub.aws, hub.aws.region),
        parameters: createParameterStoreBackend(hub.aws, hub.aws.region),
      };
      const role = `arn:aws:iam::${hub.stack.account}:role/exposed-reader`;
      const stores = { ...backends, 'by-role': { provider: { aws: { ...backends.secrets.provider.aws, role } } } };
      const storeNames = Object.keys(stores);
      const identity = { kubernetes: { issuer: 'workloads', serviceAccount: 'secrets-hub/broker' } };
      await hub.admin.apply([
        ...storeNames.map((name) => buildClusterSecretStore(name, stores[name].provider)),
        buildFederationServer('workloads', [await trustByDiscovery(cluster, 'workloads')], storeNames),
        buildAuthorization('workloads', identity, Object.fromEntries(storeNames.map((name) => [name, ['**']]))),
      ]);
      await hub.admin.setStoreCredential('login', 'token', backends.vault.credentials.token);
      await hub.admin.setStoreCredential('login', 'bearer', backends.cluster.credentials.bearer);
      for (const [store, key] of Object.entries(SECRET_KEYS)) {
        await backends[store].put(key, JSON.stringify({ password }));
      }
      token = await cluster.createServiceAccountToken('secrets-hub', 'broker', [AUDIENCE]);
    });

    // This covers what every test in this suite has caused to be logged.
    afterAll(expectNoPlaintextSecrets);

    test.each(Object.entries(SECRET_KEYS))(
      "a ServiceAccount's token, verified by discovery, reads from %s",
      async (store, key) => {
        expect((await readSecret(store, { key, property: 'password' })).body).toEqual({ value: password });
        expect((await readSecret(store, { key: `${key}-none` })).status).toBe(404);
      },
    );

    test("the broker's role can authenticate to each store, also through an assumed role", async () => {
      const storeNames = [...Object.keys(SECRET_KEYS), 'by-role'];
      expect(await fixture.hub.admin.checkStores(storeNames)).toEqual(storeNames.map((store) => ({ store })));
    });

    test('an authorization cannot allow a secret that the construct does not expose', async () => {
      await backends.secrets.put('private/db', password);
      const response = await readSecret('secrets', { key: 'private/db' });
      expect(fixture.hub.takeIamDenials()).toMatchObject([{ action: 'secretsmanager:GetSecretValue' }]);
      expect(response).toMatchObject({ status: 502, body: { message: expect.stringContaining('AccessDenied') } });
    });

    test.each(['/app/db', 'a b', 'a+b', 'a@b', 'a?b=c', 'a#b', '100%', 'a%2Fb'])(
      'the gateway preserves the key %s',
      async (key) => {
        const value = JSON.stringify({ key });
        await backends.vault.put(key, value);
        const responses = await readByBodyAndPath(key);
        expect(responses.map(({ body }) => body)).toEqual([{ value }, { value }]);
      },
    );

    test.each(['db/x/../creds', 'db/../../../../../api/none'])(
      'the key %s is rejected with 400 in the body and in the path',
      async (key) => {
        const responses = await readByBodyAndPath(key);
        expect(responses.map(({ status }) => status)).toEqual([400, 400]);
      },
    );

    test.each(['/', '/secretstore', '/secretstores/vault/secrets/db', '/apis/none', '/api/clusters/none'])(
      'a workload never receives 404 from %s',
      async (path) => expect((await postAsWorkload(path)).status).not.toBe(404),
    );

    test('no secret, token or credential is in the logs or the table', async () => {
      for (const [store, key] of Object.entries(SECRET_KEYS)) {
        expect((await readSecret(store, { key })).status).toBe(200);
      }
      // The dump must contain an audit record and an encrypted credential, or the next assertion would be vacuous.
      await expect.poll(dumpLogsAndCredentialItems).toMatch(/secret\.read.*"sealed"/s);
      await expectNoPlaintextSecrets();
    });
  });
}
