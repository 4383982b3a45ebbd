import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { buildRbacList } from '../../lab/manifests.ts';
import {
  buildClusterRole,
  buildClusterRoleBinding,
  buildGroup,
  buildRole,
  buildRoleBinding,
  buildRule,
  buildServiceAccount,
  buildUser,
} from '../../lab/rbac-objects.ts';
import { sendRequest } from '../../lab/request.ts';
import { startSharedTableHubs, VIEW_ROLE } from '../../lab/shared-table-hubs.ts';
import { startTokenIssuer } from '../../lab/token-issuer.ts';

const ALICE = { sub: 'alice', groups: ['devs'] };
const ALICE_SUBJECTS = [buildUser('oidc:alice')];
const bindRulesToAlice = (...rules) => [
  buildClusterRole('r', rules),
  buildClusterRoleBinding('b', 'r', ALICE_SUBJECTS),
];
const BUILDER = { sub: 'system:serviceaccount:app:builder' };
let lab;
let ownIssuer;
let foreignIssuer;

beforeAll(async () => {
  [lab, ownIssuer, foreignIssuer] = await Promise.all([startSharedTableHubs(), startTokenIssuer(), startTokenIssuer()]);
  await lab.hub.admin.apply([
    ownIssuer.buildManifest('own', { type: 'kubernetes' }),
    foreignIssuer.buildManifest('foreign', { type: 'kubernetes' }),
  ]);
  const identities = [{ issuer: 'corp', usernamePrefix: 'oidc:', groupsPrefix: 'oidc:' }, { issuer: 'own' }];
  await lab.addPushedCluster('c', [], { identities });
});
afterAll(() => Promise.all([lab.stop(), ownIssuer.stop(), foreignIssuer.stop()]));

const listNamespaces = async (issuer, claims) =>
  (await lab.hub.createClient(await issuer.signToken(claims)).clusters()).map(({ namespaces }) => namespaces);

test.each([
  ['a RoleBinding to a ClusterRole', [buildRoleBinding('a', 'b', 'view', ALICE_SUBJECTS)], ['a']],
  ['a ClusterRoleBinding of a group', [buildClusterRoleBinding('b', 'view', [buildGroup('oidc:devs')])], '*'],
  [
    'system:authenticated, which takes no prefix',
    [buildRoleBinding('a', 'b', 'view', [buildGroup('system:authenticated')])],
    ['a'],
  ],
  ['a binding to a missing role', [buildClusterRoleBinding('b', 'missing', ALICE_SUBJECTS)]],
  [
    'a Role of another namespace',
    [buildRole('b', 'r', VIEW_ROLE.rules), buildRoleBinding('a', 'b', 'r', ALICE_SUBJECTS, 'Role')],
  ],
  ['a role with rules: null', [buildClusterRole('r', null), buildClusterRoleBinding('b', 'r', ALICE_SUBJECTS)]],
  ['a binding with no subjects', [buildClusterRoleBinding('b', 'view')]],
  ['a rule for pods/log', bindRulesToAlice(buildRule(['*'], ['pods/log']))],
  ['a rule for */scale', bindRulesToAlice(buildRule(['*'], ['*/scale']))],
  ['pods of another API group', bindRulesToAlice(buildRule(['*'], ['pods'], { apiGroups: ['metrics.k8s.io'] }))],
  ["a User named like the caller's group", [buildClusterRoleBinding('b', 'view', [buildUser('oidc:devs')])]],
  [
    "a name without the cluster's prefix",
    [buildClusterRoleBinding('b', 'view', [buildUser('alice'), buildGroup('devs')])],
  ],
])('%s', async (_description, objects, expected = undefined) => {
  await lab.pushSnapshot('c', objects);
  expect((await lab.getNamespacesByCluster(ALICE)).c).toEqual(expected);
});

test('a rule with resourceNames allows get of that name, and no list', async () => {
  await lab.pushSnapshot('c', bindRulesToAlice(buildRule(['get', 'list'], ['pods'], { resourceNames: ['x'] })));
  const reviewGet = (name) =>
    lab.getNamespacesByCluster(ALICE, { resourceAttributes: { verb: 'get', resource: 'pods', name } });
  expect([await reviewGet('x'), await reviewGet('y'), await lab.getNamespacesByCluster(ALICE)]).toEqual([
    { c: '*' },
    {},
    {},
  ]);
});

test("a ServiceAccount subject without a namespace is in the binding's", async () => {
  await lab.pushSnapshot(
    'c',
    ['app', 'other'].map((name) => buildRoleBinding(name, 'b', 'view', [buildServiceAccount('builder')])),
  );
  expect(await listNamespaces(ownIssuer, BUILDER)).toEqual([['app']]);
});

test("a ServiceAccount group matches tokens of that cluster's own issuer only", async () => {
  await lab.pushSnapshot('c', [buildRoleBinding('a', 'b', 'view', [buildGroup('system:serviceaccounts:app')])]);
  expect(await listNamespaces(ownIssuer, BUILDER)).toEqual([['a']]);
  expect(await listNamespaces(foreignIssuer, BUILDER)).toEqual([]);
  expect(await listNamespaces(lab.issuer, { groups: ['system:serviceaccounts:app'] })).toEqual([]);
});

test('a named source adds bindings to those of the cluster, and may use its roles', async () => {
  await lab.pushSnapshot('c', [buildRoleBinding('a', 'b', 'view', ALICE_SUBJECTS)]);
  await lab.hub.admin.putSnapshot('c', buildRbacList([buildRoleBinding('b', 'b', 'view', ALICE_SUBJECTS)]), {
    source: 'eks',
  });
  expect(await lab.getNamespacesByCluster(ALICE)).toEqual({ c: ['a', 'b'] });
  await lab.pushSnapshot('c', []);
  expect(await lab.getNamespacesByCluster(ALICE)).toEqual({ c: ['b'] });
  await lab.hub.admin.removeSource('c', 'eks');
  expect(await lab.getNamespacesByCluster(ALICE)).toEqual({});
});

const COMPLETE_SNAPSHOT = JSON.stringify(buildRbacList([VIEW_ROLE]));

test.each([
  ['is truncated', COMPLETE_SNAPSHOT.slice(0, -2), /cut short/],
  ['is truncated gzip', gzipSync(COMPLETE_SNAPSHOT).subarray(0, -9), /cut short/],
  ['is one page of a list', { ...buildRbacList([VIEW_ROLE]), metadata: { continue: 'more' } }, /one page/],
  [
    'has no role at all',
    buildRbacList([buildClusterRoleBinding('b', 'view', ALICE_SUBJECTS)]),
    /no Role or ClusterRole/,
  ],
  ['is empty', '', /not valid JSON/],
])('a snapshot that %s is rejected, and the index is unchanged', async (_description, body, message) => {
  await lab.pushSnapshot('c', [buildRoleBinding('a', 'b', 'view', ALICE_SUBJECTS)]);
  const response = await sendRequest(`${lab.hub.url}/api/clusters/c/snapshot`, {
    method: 'PUT',
    token: lab.hub.adminToken,
    body,
  });
  expect(response).toMatchObject({ status: 400, body: { message: expect.stringMatching(message) } });
  expect(await lab.getNamespacesByCluster(ALICE)).toEqual({ c: ['a'] });
});
