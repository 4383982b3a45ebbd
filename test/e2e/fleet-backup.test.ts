import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { generateRbac, generateRequest } from '../lab/generated-rbac.ts';
import { startTestHub } from '../lab/hub.ts';
import { buildClusterManifest, buildRbacList } from '../lab/manifests.ts';
import { isToolMissing } from '../lab/programs.ts';
import { createRandom } from '../lab/random.ts';
import { buildClusterRoleBinding, buildRoleBinding, buildUser } from '../lab/rbac-objects.ts';
import { sendRequest } from '../lab/request.ts';
import { leaseCluster } from '../lab/shared-cluster.ts';
import { createTempDirectory } from '../lab/temp-files.ts';
import { startTokenIssuer } from '../lab/token-issuer.ts';
import { buildFederation, buildPolicy, readSecret } from './fleet-federation.ts';

describe.skipIf(isToolMissing('kubernetes'))('a hub restored from its backup', () => {
  const backupFile = join(createTempDirectory(), 'hub.json');
  let issuer;
  let cluster;
  let originalHub;
  let credential;

  /** Starts an empty hub for the duration of the test. */
  async function startEmptyHub(options = {}) {
    const hub = await startTestHub(options);
    onTestFinished(() => hub.stop());
    return hub;
  }

  const startHubWithOriginalKeys = () => startEmptyHub({ keysDir: join(originalHub.dataDir, 'keys') });

  async function runCliExpectingSuccess(hub, args) {
    const result = await hub.runCli(args);
    expect(result.code, result.stderr).toBe(0);
    return result;
  }

  /** Returns the responses of `hub` to a fixed set of reviews, who-can queries, proxy requests and a secret read. */
  async function collectResponses(hub) {
    const random = createRandom(1);
    const queries = [{ verb: 'list', resource: 'pods' }, ...Array.from({ length: 20 }, () => generateRequest(random))];
    const aliceToken = await issuer.signToken({ sub: 'alice', groups: ['ops', 'dev'] });
    const malloryToken = await issuer.signToken({ sub: 'mallory' });

    async function getProxyStatus(token) {
      const url = `${hub.proxyUrl}/clusters/managed/api/v1/namespaces/default/pods`;
      return (await sendRequest(url, { token, ca: hub.proxyCa })).status;
    }

    async function runReview(resourceAttributes) {
      const entries = await hub.createClient(aliceToken).clusters({ resourceAttributes });
      // Each hub has its own proxy, so the proxy's address and CA are not compared.
      return entries.map((entry) =>
        entry.via === 'proxy' ? { ...entry, endpoint: '', certificateAuthorityData: '' } : entry,
      );
    }

    return {
      reviews: await Promise.all(queries.map(runReview)),
      whoCan: await Promise.all(queries.map((resourceAttributes) => hub.admin.whoCan({ resourceAttributes }))),
      proxyStatuses: await Promise.all([aliceToken, malloryToken, credential.token].map(getProxyStatus)),
      secret: await readSecret(hub, issuer),
    };
  }

  beforeAll(async () => {
    [issuer, cluster, originalHub] = await Promise.all([startTokenIssuer(), leaseCluster(), startTestHub()]);
    const { admin } = originalHub;
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'password', namespace: 'default' } };
    await cluster.applyObjects(
      { ...secret, stringData: { value: 'hunter2' } },
      buildRoleBinding('kube-public', 'alice', 'view', [buildUser('alice')]),
    );
    const auth = { token: { bearerToken: { name: 'cluster', key: 'token' } } };
    const provider = { kubernetes: { server: { url: cluster.url, caBundle: cluster.ca }, auth } };
    await admin.apply([
      issuer.buildManifest('corp'),
      buildClusterManifest('pushed'),
      buildPolicy('ci'),
      ...Object.values(buildFederation(issuer, provider)),
    ]);
    await admin.setStoreCredential('cluster', 'token', cluster.tokens.admin);

    await admin.putSnapshot('pushed', buildRbacList(generateRbac(createRandom(1))), {
      takenAt: new Date(Date.now() - 3600_000),
    });
    await admin.putSnapshot('pushed', buildRbacList([buildClusterRoleBinding('iam', 'role-1', [buildUser('alice')])]), {
      source: 'iam',
    });
    await runCliExpectingSuccess(originalHub, [
      'cluster',
      'add',
      'managed',
      '--kubeconfig',
      cluster.kubeconfig,
      '--mode',
      'managed',
    ]);
    for (const subject of [
      { issuer: 'corp', group: 'ops' },
      { issuer: 'corp', user: 'mallory' },
      { issuer: 'corp', user: 'bot' },
    ]) {
      await admin.grant({ subject, cluster: 'managed', tier: 'viewer', namespace: 'default' });
    }
    await admin.disableAccount({ issuer: 'corp', user: 'mallory' });
    credential = await admin.createCredential({ issuer: 'corp', user: 'bot' });
    await runCliExpectingSuccess(originalHub, [
      'cluster',
      'add',
      'scanned',
      '--kubeconfig',
      cluster.kubeconfig,
      '--issuer',
      'corp',
    ]);
    await admin.reconcile('managed');
    await runCliExpectingSuccess(originalHub, ['backup', backupFile]);
  });
  afterAll(async () => {
    await Promise.all([originalHub.stop(), issuer.stop()]);
    await cluster.stop();
  });

  test('the file is private, and holds no token', () => {
    expect(statSync(backupFile).mode & 0o777).toBe(0o600);
    for (const token of [cluster.tokens.admin, credential.token]) {
      expect(readFileSync(backupFile, 'utf8')).not.toContain(token);
    }
  });

  test('gives the same responses with the same keys, and takes over a managed cluster with cluster add', async () => {
    const expected = await collectResponses(originalHub);
    expect(expected.reviews[0].map(({ clusterName }) => clusterName)).toEqual(['managed', 'pushed', 'scanned']);
    expect(expected).toMatchObject({ proxyStatuses: [200, 401, 200], secret: { status: 200 } });

    const hub = await startHubWithOriginalKeys();
    await hub.admin.apply([issuer.buildManifest('corp')]);
    const { stderr } = await runCliExpectingSuccess(hub, ['restore', backupFile]);
    expect(stderr.match(/Warning.*/g)).toEqual([expect.stringContaining('managed clusters still belong')]);
    expect(await collectResponses(hub)).toEqual(expected);

    await runCliExpectingSuccess(hub, ['cluster', 'add', 'managed', '--kubeconfig', cluster.kubeconfig]);
    expect((await collectResponses(hub)).proxyStatuses).toEqual([200, 401, 200]);
  });

  test('a second restore keeps a resource that has changed, unless --overwrite is set', async () => {
    const hub = await startHubWithOriginalKeys();
    await runCliExpectingSuccess(hub, ['restore', backupFile]);
    await hub.admin.apply([buildPolicy('ci', 'another-job')]);
    expect(await hub.runCli(['restore', backupFile])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('federationauthorization/ci differs'),
    });
    expect((await readSecret(hub, issuer)).status).toBe(403);
    await runCliExpectingSuccess(hub, ['restore', backupFile, '--overwrite']);
    expect((await readSecret(hub, issuer)).status).toBe(200);
  });

  test('rejects a truncated file; without the keys it names them, and still serves reviews', async () => {
    const hub = await startEmptyHub();
    const input = readFileSync(backupFile, 'utf8');
    expect((await hub.runCli(['restore'], { input: input.slice(0, -100) })).stderr).toContain('cut short');
    expect(await hub.admin.list('issuers')).toEqual([]);

    expect((await hub.runCli(['restore'], { input })).stderr).toContain('scanner.key is missing');
    expect(await hub.createClient(await issuer.signToken({ sub: 'alice' })).clusters()).toContainEqual(
      expect.objectContaining({ clusterName: 'scanned', namespaces: ['kube-public'] }),
    );
  });
});
