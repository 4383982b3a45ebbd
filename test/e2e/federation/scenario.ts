/** A built hub with four real stores, and the steps that configure it. */
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inflateRawSync } from 'node:zlib';
import { expect, onTestFinished } from 'vitest';
import { AUDIENCE, requestSecret } from '../../functions/broker/federated-hub.ts';
import {
  buildAuthorization,
  buildClusterSecretStore,
  buildFederationServer,
} from '../../functions/broker/manifests.ts';
import { startDynamoDb } from '../../lab/dynamodb.ts';
import { serveHub } from '../../lab/hub.ts';
import {
  createKubernetesBackend,
  createParameterStoreBackend,
  createSecretsManagerBackend,
  createVaultBackend,
} from '../../shared/domain/secret-stores/backends.ts';
import { trustByDiscovery } from './discovery.ts';
import { SECUREGUARD_SAMPLES } from './samples.ts';

export const KEYS_BY_STORE = {
  'prod-vault': 'db/creds',
  cluster: 'db',
  'secrets-manager': 'db/creds',
  parameters: '/db/creds',
};

/** Each store has a JSON secret with this `password`, under its key in KEYS_BY_STORE. */
export const PASSWORD = `canary-${randomUUID()}`;

/**
 * Starts a hub with no resources for the current test. When the test ends, it stops the hub, and asserts that no log,
 * audit record, error or table item contains a secret, token or credential.
 */
export async function startScenario({ cluster, vault, aws }) {
  const backends = {
    'prod-vault': await createVaultBackend(vault, 'v2'),
    cluster: await createKubernetesBackend(cluster),
    'secrets-manager': createSecretsManagerBackend(aws),
    parameters: createParameterStoreBackend(aws),
  };
  for (const [store, key] of Object.entries(KEYS_BY_STORE)) {
    await backends[store].put(key, JSON.stringify({ password: PASSWORD }));
  }
  await cluster.createNamespaces('app');
  await cluster.applyObjects({
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { namespace: 'app', name: 'eso-fetcher' },
  });
  const workloadToken = await cluster.createServiceAccountToken('app', 'eso-fetcher', [AUDIENCE]);
  const clusterToken = backends.cluster.credentials.bearer;
  const vaultToken = backends['prod-vault'].credentials.token;

  const database = await startDynamoDb();
  onTestFinished(() => database.stop());
  const hub = await serveHub(['--dynamodb-endpoint', database.url], { env: aws.env });
  /** The output of every command, and the body of every error response. */
  const outputs = [];

  async function runCli(commandLine, options?) {
    const result = await hub.runCli(commandLine.split(' '), options);
    outputs.push(result.stdout, result.stderr);
    return result;
  }

  /** Returns the audit trail, the hub's log, the table's items and `outputs`, as one text. */
  async function stopAndCollectText() {
    await hub.stop('SIGTERM');
    const auditTrail = readFileSync(join(hub.dataDir, 'audit.jsonl'), 'utf8');
    const items = (await database.dumpItems()).map(
      ({ deflated, ...item }) =>
        JSON.stringify(item) + (deflated ? inflateRawSync(Buffer.from(deflated.B, 'base64')) : ''),
    );
    return [auditTrail, hub.process.getOutput(), ...items, ...outputs].join('\n');
  }

  onTestFinished(async () => {
    const text = await stopAndCollectText();
    const tokenSuffixes = [workloadToken, clusterToken, vaultToken].map((token) => token.slice(-24));
    for (const secret of [PASSWORD, ...tokenSuffixes]) {
      expect(text).not.toContain(secret);
      expect(text).not.toContain(btoa(secret).slice(0, 28));
    }
  });

  /** Applies SecureGuard's samples and the Vault store that they reference, and returns the command's result. */
  async function applySamples() {
    await hub.admin.apply([buildClusterSecretStore('vault', backends['prod-vault'].provider)]);
    return runCli('apply -f -', { input: SECUREGUARD_SAMPLES });
  }

  /** Applies the samples, trusts the cluster, and lets app/eso-fetcher read from the other three stores. */
  async function exposeStores() {
    await applySamples();
    const otherStores = Object.keys(KEYS_BY_STORE).filter((store) => store !== 'prod-vault');
    const identity = { kubernetes: { issuer: 'cluster-b', serviceAccount: 'app/eso-fetcher' } };
    const { spec } = await hub.admin.get('federationservers', 'default');
    await hub.admin.apply([
      ...otherStores.map((store) => buildClusterSecretStore(store, backends[store].provider)),
      buildFederationServer(
        'default',
        [await trustByDiscovery(cluster, 'cluster-b')],
        [...spec.exposedStores, ...otherStores],
      ),
      buildAuthorization('others', identity, Object.fromEntries(otherStores.map((store) => [store, ['**']]))),
    ]);
  }

  /** The inputs have the line endings and encodings that files have on Unix and on Windows. */
  async function setCredentials() {
    await runCli('store credential set login bearer', { input: `${clusterToken}\n` });
    await runCli('store credential set login token', { input: Buffer.from(`\ufeff${vaultToken}\r\n`, 'utf16le') });
  }

  async function fetchSecret(store, remoteRef, token = workloadToken) {
    const response = await requestSecret(hub.url, token, store, remoteRef);
    if (response.status !== 200) outputs.push(response.text);
    return response;
  }

  return { hub, backends, runCli, fetchSecret, applySamples, exposeStores, setCredentials, stopAndCollectText };
}
