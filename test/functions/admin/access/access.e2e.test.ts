import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { buildRbacList } from '../../../lab/manifests.ts';
import { buildClusterRoleBinding, buildUser } from '../../../lab/rbac-objects.ts';
import { LIST_PODS, LIST_PODS_ROLE, startWhoCanHub, summarizeAccess } from './who-can-hub.ts';

let hub;
let addTemporaryCluster;
let stopHub;

beforeAll(async () => {
  ({ hub, addTemporaryCluster, stop: stopHub } = await startWhoCanHub());
});
afterAll(() => stopHub());

test("access lists a user's and their groups' bindings, their grants and their hub account", async () => {
  const { id } = await hub.admin.createCredential({ issuer: 'corp', user: 'alice' });
  const alice = { issuer: 'corp', user: 'alice', groups: ['sre', 'audit'] };
  const result = await hub.admin.access(alice);
  expect(summarizeAccess(result)).toEqual([
    'east corp sre direct * sre',
    'east corp alice direct pay team',
    'west corp alice proxy web oncall',
  ]);
  expect(result.account).toMatchObject({ role: 'auditor', credentials: [{ id }] });

  await hub.admin.disableAccount({ issuer: 'corp', user: 'alice' });
  onTestFinished(() => hub.admin.enableAccount(alice));
  const { stdout } = await hub.runCli(['access', '--issuer', 'corp', '--user', 'alice']);
  expect(stdout).toMatch(/east +corp +User +alice +pay +RoleBinding\/team +ClusterRole\/view\nIs disabled/);
});

test('the result says where it may be incomplete, until a source covers the authorizer', async () => {
  await addTemporaryCluster('new');
  await addTemporaryCluster('eks');
  await hub.admin.putSnapshot('eks', buildRbacList([LIST_PODS_ROLE]), {
    kubernetesVersion: 'v1.33.4-eks-e386d34',
    takenAt: new Date(Date.now() - 3600_000),
  });
  const listWarnings = async () =>
    (await hub.admin.whoCan({ resourceAttributes: LIST_PODS })).warnings.map(
      ({ clusterName, reason }) => `${clusterName} ${reason}`,
    );
  expect(await listWarnings()).toEqual(['eks stale', 'eks unseen-authorizer', 'new not-indexed']);
  expect((await hub.runCli(['who-can', 'list', 'pods'])).stderr).toContain(
    'Warning: eks: access through EKS access policies',
  );

  await hub.admin.putSnapshot('eks', buildRbacList([buildClusterRoleBinding('entry', 'view', [buildUser('bob')])]), {
    source: 'eks',
  });
  expect(await listWarnings()).toEqual(['eks stale', 'new not-indexed']);
  const { clusters } = await hub.admin.whoCan({ resourceAttributes: LIST_PODS, clusterName: 'eks' });
  expect(clusters).toMatchObject([{ stale: true, subjects: [{ name: 'bob', source: 'eks' }] }]);
});

test('no name in the CSV can run as a formula or break a row', async () => {
  const names = ['=cmd|calc', '@SUM(1)', 'a;=1+1', 'say "hi",\r\nbye'];
  await addTemporaryCluster('csv', [
    buildClusterRoleBinding(
      '+b',
      'view',
      names.map((name) => buildUser(name)),
    ),
  ]);
  const { stdout } = await hub.runCli(['who-can', 'list', 'pods', '--cluster', 'csv', '-o', 'csv']);
  const formatRow = (name) => `csv,corp,User,${name},direct,*,ClusterRoleBinding,'+b,ClusterRole/view,,,false\n`;
  expect(stdout).toBe(
    'clusterName,issuer,kind,name,via,namespace,bindingKind,binding,role,source,expiresAt,stale\n' +
      ["'=cmd|calc", "'@SUM(1)", "a;'=1+1", '"say ""hi"",\r\nbye"'].map(formatRow).join(''),
  );
});
