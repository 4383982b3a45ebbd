import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { copyStandaloneFedclient } from '../../clients/fedclient/fedclient.ts';
import { AUDIENCE } from '../../functions/broker/federated-hub.ts';
import { isAwsEmulatorMissing, startAws } from '../../lab/aws.ts';
import { startCluster } from '../../lab/cluster.ts';
import { runProcess } from '../../lab/processes.ts';
import { isToolMissing, REPOSITORY_ROOT } from '../../lab/programs.ts';
import { buildRole, buildRoleBinding, buildRule, buildUser } from '../../lab/rbac-objects.ts';
import { leaseCluster } from '../../lab/shared-cluster.ts';
import { startVault } from '../../lab/vault.ts';
import { waitUntil } from '../../lab/wait-until.ts';
import { callWebhook, runRefreshJob } from './eso.ts';
import { KEYS_BY_STORE, PASSWORD, startScenario } from './scenario.ts';

const IS_LAB_MISSING = isToolMissing('kubernetes') || isToolMissing('vault') || isAwsEmulatorMissing();

describe.skipIf(IS_LAB_MISSING)('federation through `fleetgate serve`', () => {
  let aws;
  beforeAll(async () => {
    aws = await startAws();
  });
  afterAll(() => aws?.stop());

  async function acquireCluster(acquire = leaseCluster) {
    const cluster = await acquire({ controllerManager: false });
    onTestFinished(() => cluster.stop());
    return cluster;
  }

  /** Each test has its own cluster, Vault and hub. */
  async function startEmptyScenario(acquire?) {
    const vault = await startVault();
    onTestFinished(() => vault.stop());
    const cluster = await acquireCluster(acquire);
    return { cluster, vault, ...(await startScenario({ cluster, vault, aws })) };
  }

  async function startConfiguredScenario(acquire?) {
    const scenario = await startEmptyScenario(acquire);
    await scenario.exposeStores();
    await scenario.setCredentials();
    return scenario;
  }

  test("SecureGuard's samples apply unchanged, and allow the keys that they list", async () => {
    const { applySamples, runCli } = await startEmptyScenario();
    expect(await applySamples()).toMatchObject({ code: 0, stderr: '' });
    const checkKey = (key) =>
      runCli(`federation check --issuer cluster-b --service-account app/eso-fetcher --store prod-vault --key ${key}`);
    expect(await checkKey('api/stripe')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('allow-cluster-b-app, allow[0], pattern api/stripe'),
    });
    expect(await checkKey('api/other')).toMatchObject({ code: 1, stdout: expect.stringMatching(/^denied: /) });
  });

  test('`store check` tests each login, and names the credential that is missing or wrong', async () => {
    const { vault, exposeStores, setCredentials, runCli } = await startEmptyScenario();
    await exposeStores();
    await runCli('store credential set login bearer', { input: `wrong-${PASSWORD}` });
    const { code, stdout } = await runCli('store check');
    expect(stdout).toMatch(/prod-vault .*store credential set login token\ncluster .*rejected the broker's credential/);
    expect(code).toBe(1);

    await setCredentials();
    expect((await runCli('store check')).stdout.match(/ ok$/gm)).toHaveLength(4);
    expect((await runCli('store credential list')).stdout).toMatch(new RegExp(`login +token +${vault.url}`));
  });

  test("a ServiceAccount's token, verified by discovery, reads from each store", async () => {
    const { cluster, fetchSecret } = await startConfiguredScenario();
    const wrongAudienceToken = await cluster.createServiceAccountToken('app', 'eso-fetcher');
    const otherAccountToken = await cluster.createServiceAccountToken('secrets-hub', 'broker', [AUDIENCE]);
    for (const [store, key] of Object.entries(KEYS_BY_STORE)) {
      expect((await fetchSecret(store, { key, property: 'password' })).body, store).toEqual({ value: PASSWORD });
      expect((await fetchSecret(store, { key, property: 'user' })).status, store).toBe(422);
      expect((await fetchSecret(store, { key: `${key}-none` })).status, store).toBe(404);
      expect((await fetchSecret(store, { key }, wrongAudienceToken)).status, store).toBe(401);
      expect((await fetchSecret(store, { key }, otherAccountToken)).status, store).toBe(403);
    }
  });

  test('fedclient mints a token with only the permission to create it', async () => {
    const { cluster, hub } = await startConfiguredScenario();
    await cluster.applyObjects(
      buildRole('app', 'mint', [buildRule(['create'], ['serviceaccounts/token'], { resourceNames: ['eso-fetcher'] })]),
      buildRoleBinding('app', 'mint', 'mint', [buildUser('ci')], 'Role'),
    );
    const flags = `--server ${hub.url} --store prod-vault --key db/creds --property password --token-source kube --token-ttl 10m`;
    const env = { KUBECONFIG: cluster.writeKubeconfig(cluster.tokens.ci) };
    const runFedclient = (account) =>
      runProcess(process.execPath, [copyStandaloneFedclient(), ...flags.split(' '), '--token-sa', account], { env });
    await expect.poll(() => runFedclient('app/eso-fetcher')).toMatchObject({ code: 0, stdout: PASSWORD, stderr: '' });
    expect(await runFedclient('secrets-hub/broker')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('API server answered 403'),
    });
  });

  test.skipIf(isToolMissing('go'))(
    "the output of `federation eso` works for ESO's data and dataFrom.extract",
    async () => {
      const { cluster, backends, runCli } = await startConfiguredScenario();
      const specialCharacterRef = { key: 'db/a b+"c"&<d>?#%', property: 'a\\.b.0' };
      await backends['prod-vault'].put(specialCharacterRef.key, '{"a.b": ["special"]}');
      const command = 'federation eso --service-account app/eso-fetcher --store prod-vault --key db/creds';
      const manifests = loadAll((await runCli(command)).stdout);
      const propertyManifests = loadAll((await runCli(`${command} --property password`)).stdout);
      const findManifest = (list, kind) => list.find((manifest) => manifest.kind === kind);

      await cluster.callApi('/api/v1/namespaces/app', {
        method: 'PATCH',
        headers: { 'content-type': 'application/merge-patch+json' },
        body: { metadata: { labels: { 'pod-security.kubernetes.io/warn': 'restricted' } } },
      });
      const builtInManifests = manifests.filter(({ kind }) => kind !== 'SecretStore' && kind !== 'ExternalSecret');
      const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: builtInManifests });
      const applyResult = await cluster.runKubectl(['apply', '--server-side', '--warnings-as-errors', '-f', '-'], {
        input,
      });
      expect(applyResult).toMatchObject({ code: 0 });
      await waitUntil(() => runRefreshJob(cluster, findManifest(manifests, 'CronJob')));

      const [data, extract, escaped, versioned, absent, pushed] = await callWebhook(
        cluster,
        findManifest(manifests, 'SecretStore'),
        [
          findManifest(propertyManifests, 'ExternalSecret').spec.data[0].remoteRef,
          findManifest(manifests, 'ExternalSecret').spec.dataFrom[0].extract,
          specialCharacterRef,
          { key: 'db/creds', version: '1' },
          { key: 'db/none' },
          { remoteKey: 'db/creds' },
        ],
      );
      expect(data.body.value).toBe(PASSWORD);
      expect(JSON.parse(extract.body.value)).toEqual({ password: PASSWORD });
      expect(escaped.body.value).toBe('special');
      expect(JSON.parse(versioned.body.value)).toEqual({ password: PASSWORD });
      expect(absent.status).toBe(404);
      expect(pushed.status).toBe(400);
    },
  );

  test.each(['init-container.yaml', 'sidecar.yaml'])('the API server accepts the example %s', async (name) => {
    const cluster = await acquireCluster();
    await cluster.createNamespaces('payments');
    await cluster.applyObjects({
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { namespace: 'payments', name: 'api' },
    });
    const path = join(REPOSITORY_ROOT, 'examples/federation', name);
    await expect
      .poll(() => cluster.runKubectl(['create', '--dry-run=server', '-f', path]))
      .toMatchObject({ code: 0, stderr: '' });
  });

  test('`federation trust` stores inline keys, which work while the cluster is down; an unavailable store is 502', async () => {
    // This test stops the API server, so it cannot use a shared one.
    const { cluster, vault, runCli, fetchSecret, stopAndCollectText } = await startConfiguredScenario(startCluster);
    const runTrust = (name, ...flags) =>
      runCli([`federation trust ${name} --kubeconfig ${cluster.kubeconfig}`, ...flags].join(' '));
    expect(await runTrust('cluster-b')).toMatchObject({ code: 1, stderr: expect.stringContaining('add --replace') });
    const [dryRunServer] = loadAll((await runTrust('cluster-b', '--replace --dry-run')).stdout);
    expect(dryRunServer.spec.trustedIssuers[0].jwks.keys).toHaveLength(1);
    expect((await runTrust('cluster-b', '--replace --label env=prod')).stdout).toContain(
      'refreshed in FederationServer default',
    );
    expect((await runTrust('cluster-b')).stdout).toContain('unchanged');
    expect((await runTrust('duplicate')).stderr).toContain('a signing key');

    await cluster.stopApiServer();
    expect((await fetchSecret('prod-vault', { key: 'db/creds' })).status).toBe(200);
    expect((await fetchSecret('cluster', { key: 'db' })).status).toBe(502);
    await vault.seal();
    expect((await fetchSecret('prod-vault', { key: 'db/creds' })).status).toBe(502);

    // The text that each scenario searches for secrets must include the audit trail, the table and the responses.
    expect(await stopAndCollectText()).toMatch(/"reason":"store-sealed".*credential#store#.*Vault is sealed/s);
  });
});
