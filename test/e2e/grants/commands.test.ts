import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import { startTestHub } from '../../lab/hub.ts';
import { buildClusterRole, buildGroup, buildRoleBinding, buildRule, buildUser } from '../../lab/rbac-objects.ts';
import { startTokenIssuer } from '../../lab/token-issuer.ts';

let hub;
let issuer;
const runCli = (commandLine, options?) => hub.runCli(commandLine.split(' '), options);
const buildCluster = (name, spec) => ({
  apiVersion: 'fleetgate.dev/v1alpha1',
  kind: 'Cluster',
  metadata: { name },
  spec,
});
const listGrantedTiers = async () =>
  (await hub.admin.list('grants')).map(({ spec }) => `${spec.tier}@${spec.namespace}`).sort();

beforeAll(async () => {
  issuer = await startTokenIssuer();
});
afterAll(() => issuer.stop());

beforeEach(async () => {
  hub = await startTestHub();
  const directSpec = { mode: 'push', endpoint: 'https://direct.example', identities: [{ issuer: 'corp' }] };
  await hub.admin.apply([
    issuer.buildManifest(),
    buildCluster('prod', { mode: 'managed' }),
    buildCluster('direct', directSpec),
  ]);
  const items = [
    buildClusterRole('view', [buildRule(['list'], ['pods'])]),
    buildRoleBinding('a', 'alice-views', 'view', [buildUser('alice')]),
    buildRoleBinding('b', 'devs-view', 'view', [buildGroup('devs')]),
  ];
  await hub.admin.putSnapshot('direct', { apiVersion: 'v1', kind: 'List', items });
});
afterEach(() => hub.stop());

test('grant defaults to the only issuer and takes a duration, and revoke takes a subject or a name', async () => {
  const { stdout, stderr } = await runCli('grant developer --user alice --cluster prod -n payments --for 8h');
  expect(stdout).toMatch(
    /^granted alice-prod-developer-payments-\w+: corp:alice as developer in namespace payments of prod, until \d/,
  );
  expect(stderr).toContain('has no tokens yet');
  await runCli('grant viewer --user alice --cluster prod -A --name everywhere');
  await hub.admin.grant({
    subject: { issuer: 'corp', group: 'alice' },
    cluster: 'prod',
    tier: 'admin',
    namespace: 'payments',
  });
  expect((await runCli('who-can create deployments -n payments')).stdout).toMatch(
    /prod.*corp +User +alice +payments +Grant/,
  );

  await runCli('revoke --user alice -n payments');
  expect(await listGrantedTiers()).toEqual(['admin@payments', 'viewer@*']);
  expect(await runCli('revoke everywhere mistyped')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('mistyped'),
  });
  expect(await listGrantedTiers()).toHaveLength(2);
  await runCli('revoke everywhere');
  expect(await listGrantedTiers()).toEqual(['admin@payments']);
});

test.each([
  ['grant viewer --user alice --cluster prod', '-n NAMESPACE or -A'],
  ['grant cluster-admin --user alice --cluster prod', 'only with an expiry'],
  ['revoke --cluster prod', 'say who'],
  ['revoke --user nobody', 'no grant of corp:nobody matches'],
])('`%s` fails, and says why', async (commandLine, message) => {
  expect(await runCli(commandLine)).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining(message) });
});

test('account disable prints the native bindings that remain', async () => {
  const { stdout } = await runCli('account disable --user alice --group devs --reason left');
  expect(stdout).toMatch(/^disabled corp:alice/);
  expect(stdout).toContain('RoleBinding/alice-views');
  expect(stdout).toContain('RoleBinding/devs-view');
  expect((await runCli('account list')).stdout).toMatch(/corp +alice .*left/);
  await runCli('account enable --user alice');
  expect(await hub.admin.disabledAccounts()).toEqual([]);
});

test('credential create prints only the token, which works until it is revoked', async () => {
  await runCli('grant viewer --bot ci --cluster prod -A');
  const token = (await runCli('credential create --bot ci --cluster prod --for 1d')).stdout.trim();
  expect((await runCli('clusters', { token })).stdout).toContain('prod');
  expect((await runCli('credential list')).stdout).toMatch(/fleetgate:ci +prod/);
  await runCli(`credential revoke ${token}`);
  await expect(hub.createClient(token).clusters()).rejects.toThrow('revoked');
  expect(await runCli('account disable --bot ci')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('suspended: 1'),
  });
});
