import { afterAll, expect, onTestFinished, test } from 'vitest';
import { createCa } from '../lab/certificates.ts';
import { runFleetgate, startTestHub } from '../lab/hub.ts';
import { buildClusterRole, buildClusterRoleBinding, buildGroup, buildRule, buildUser } from '../lab/rbac-objects.ts';
import { sendRequest } from '../lab/request.ts';
import { startServer } from '../lab/servers.ts';
import { createTempDirectory } from '../lab/temp-files.ts';
import { startTokenIssuer } from '../lab/token-issuer.ts';

const issuer = await startTokenIssuer();
const aliceToken = await issuer.signToken({ groups: ['devs'] });
afterAll(() => issuer.stop());

const buildManifest = (kind, name, spec, apiVersion = 'fleetgate.dev/v1alpha1') => ({
  apiVersion,
  kind,
  metadata: { name },
  spec,
});

async function startHubWithIssuer(options = {}) {
  const hub = await startTestHub(options);
  onTestFinished(() => hub.stop());
  await hub.admin.apply([issuer.buildManifest()]);

  async function addCluster(name, prefixes, subjects, kubernetesVersion = 'v1.34.0') {
    const spec = { mode: 'push', endpoint: 'https://cluster.example', identities: [{ issuer: 'corp', ...prefixes }] };
    await hub.admin.apply([buildManifest('Cluster', name, spec)]);
    const items = [
      buildClusterRole('view', [buildRule(['list'], ['pods'])]),
      buildClusterRoleBinding('viewers', 'view', subjects),
    ];
    await hub.admin.putSnapshot(name, { apiVersion: 'v1', kind: 'List', items }, { kubernetesVersion });
  }

  async function runDoctor(token, ...flags) {
    const { code, stdout } = await hub.runCli(['doctor', '-o', 'json', ...flags], { token });
    const findings = JSON.parse(stdout);
    return { code, stdout, findings, getFindings: (area) => findings.filter((finding) => finding.area === area) };
  }
  return { ...hub, addCluster, runDoctor };
}

test('every finding of a healthy hub is ok', async () => {
  const hub = await startHubWithIssuer();
  await hub.addCluster('prod', { groupsPrefix: 'oidc:' }, [buildGroup('oidc:devs')]);
  for (const token of [aliceToken, hub.adminToken]) {
    const { code, findings } = await hub.runDoctor(token);
    expect([code, findings.filter(({ level }) => level !== 'ok')]).toEqual([0, []]);
  }
  expect((await hub.runCli(['doctor'], { token: aliceToken })).stdout).toMatch(/^ok +access +you can reach \[prod\]$/m);
});

test('an empty review is explained by a prefix first, then by an external authorizer, and the advice works', async () => {
  const hub = await startHubWithIssuer();
  await hub.addCluster('a-on-eks', {}, [buildUser('bob')], 'v1.33.5-eks-113cf36');
  await hub.addCluster('b-prefixed', {}, [buildUser('oidc:alice')]);

  const userResult = await hub.runDoctor(aliceToken);
  expect(userResult.code).toBe(1);
  expect(userResult.getFindings('access').slice(1)).toMatchObject([
    { cause: 'prefix', advice: expect.stringContaining('set usernamePrefix: "oidc:"') },
    { cause: 'authorizer', message: expect.stringContaining('EKS') },
  ]);
  expect(userResult.stdout).not.toMatch(/a-on-eks|b-prefixed|bob/);

  for (const flags of [[], ['--issuer=corp', '--user=alice']]) {
    const adminResult = await hub.runDoctor(hub.adminToken, ...flags);
    expect(adminResult.getFindings('access').map(({ names }) => names)).toEqual([['b-prefixed'], ['a-on-eks']]);
  }
  await hub.addCluster('b-prefixed', { usernamePrefix: 'oidc:' }, [buildUser('oidc:alice')]);
  expect((await hub.runDoctor(aliceToken)).getFindings('access')).toMatchObject([
    { level: 'ok', names: ['b-prefixed'] },
  ]);
});

test('without a role, a caller cannot ask about another user or a named cluster', async () => {
  const hub = await startHubWithIssuer();
  const bob = { issuer: 'corp', username: 'bob', groups: [] };
  for (const body of [{}, { person: bob }, { person: 'self', clusterName: 'prod' }]) {
    expect((await sendRequest(`${hub.url}/api/doctor/omissions`, { token: aliceToken, body })).status).toBe(403);
  }
});

test('issuers, clusters and stores each report their errors', async () => {
  const hub = await startHubWithIssuer({ secretsDir: createTempDirectory() });
  const failingIssuer = await startTokenIssuer();
  onTestFinished(failingIssuer.stop);
  failingIssuer.setBehaviour('fail');
  const expiredCa = await createCa({ notAfter: new Date(Date.now() - 1000) });
  const exposedStores = ['files', 'absent'].map((name) => ({
    name,
    secretStoreRef: { kind: 'ClusterSecretStore', name },
  }));
  const trustedIssuers = [{ name: 'ci', issuerURL: failingIssuer.url }];
  await hub.admin.apply([
    failingIssuer.buildManifest('down'),
    buildManifest('Issuer', 'old-ca', { type: 'x509', caBundle: expiredCa.cert }),
    buildManifest('Cluster', 'new', { identities: [{ issuer: 'typo' }] }),
    buildManifest('ClusterSecretStore', 'files', { provider: { directory: {} } }, 'external-secrets.io/v1'),
    buildManifest('FederationServer', 'main', { exposedStores, trustedIssuers }, 'federation.secureguard.io/v1alpha1'),
  ]);

  const { code, getFindings } = await hub.runDoctor(hub.adminToken);
  const summarizeArea = (area) => getFindings(area).map(({ level, names, message }) => `${level} ${names} ${message}`);
  expect(code).toBe(1);
  expect(summarizeArea('issuers')).toEqual([
    expect.stringMatching(/^ok corp/),
    expect.stringMatching(/^problem down,main\/ci .*answered 500/),
    expect.stringMatching(/^problem old-ca .*valid until/),
  ]);
  expect(summarizeArea('clusters')).toEqual([
    expect.stringMatching(/^warning new NoTokens/),
    expect.stringMatching(/^problem new .*typo/),
  ]);
  expect(summarizeArea('stores')).toContainEqual(expect.stringMatching(/^problem FederationServer main .*absent/));
  expect(summarizeArea('stores')).toContainEqual(expect.stringMatching(/^ok files/));
});

test('a rejected token, or an unreachable hub, is the last finding', async () => {
  const hub = await startHubWithIssuer();
  const { findings } = await hub.runDoctor(await issuer.signToken({ aud: 'other' }));
  expect(findings.at(-1)).toMatchObject({
    area: 'login',
    level: 'problem',
    message: expect.stringContaining('audience'),
  });

  const failingServer = await startServer(({ socket }) => socket.destroy());
  onTestFinished(failingServer.stop);
  const { code, stdout } = await runFleetgate(['doctor'], { env: { FLEETGATE_URL: failingServer.url } });
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/^problem +hub +cannot reach .*\n +Check the address.*\n$/),
  ]);
});
