import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { isToolMissing } from '../../../lab/programs.ts';
import { buildClusterRole, buildClusterRoleBinding, buildRule, buildUser } from '../../../lab/rbac-objects.ts';
import { leaseCluster } from '../../../lab/shared-cluster.ts';
import { buildSecretRef, createKubernetesBackend } from './backends.ts';
import { connectStore, defineStoreContract } from './contract.ts';

describe.skipIf(isToolMissing('kubernetes'))('Kubernetes Secrets', () => {
  let cluster;
  let backend;
  beforeAll(async () => {
    cluster = await leaseCluster({ controllerManager: false });
    await cluster.applyObjects(
      buildClusterRole('secrets', [buildRule(['get'], ['secrets'])]),
      buildClusterRoleBinding('reader', 'secrets', [buildUser('reader')]),
    );
    backend = await createKubernetesBackend(cluster);
  });
  afterAll(() => cluster?.stop());

  defineStoreContract(() => backend, {
    keys: ['db.creds'],
    connectToUrl: (url) => connectStore(backend, { server: { url } }),
  });

  test('a missing namespace is never a missing Secret, whatever permissions the account has', async () => {
    const getOutcomeWithToken = async (bearer) =>
      (await connectStore(backend, { remoteNamespace: 'typo' }, { bearer })).getOutcome('db');
    expect(await getOutcomeWithToken(backend.credentials.bearer)).toBe('502 store-refused');
    expect(await getOutcomeWithToken(cluster.tokens.admin)).toBe('502 store-misconfigured');
    await expect.poll(() => getOutcomeWithToken(cluster.tokens.reader)).toBe('502 store-misconfigured');
    expect(await (await connectStore(backend, {}, { bearer: cluster.tokens.admin })).getOutcome('db')).toBe(
      '404 secret-absent',
    );
  });

  test('logs in with a client certificate, and reads its CA from a caProvider', async () => {
    await backend.put('by-certificate', '{"a": "b"}');
    const { cert, key } = await cluster.authority.issueClient({ commonName: 'reader' });
    const overrides = {
      server: { url: cluster.url, caProvider: { type: 'ConfigMap', ...buildSecretRef('ca') } },
      auth: { cert: { clientCert: buildSecretRef('cert'), clientKey: buildSecretRef('key') } },
    };
    expect(
      await (await connectStore(backend, overrides, { ca: cluster.ca, cert, key })).readValue('by-certificate'),
    ).toBe('{"a":"b"}');
  });

  test('rejects a server that its CA did not sign, and a key that is a path', async () => {
    expect(await (await connectStore(backend, { server: { url: cluster.url } })).getOutcome('db')).toBe(
      '502 unreachable',
    );
    expect(await (await connectStore(backend)).getOutcome('db/status')).toBe('400 invalid-key');
  });
});
