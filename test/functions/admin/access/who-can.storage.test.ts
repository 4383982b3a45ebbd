import { afterAll, beforeAll, expect, test } from 'vitest';
import { buildClusterManifest, buildRbacList } from '../../../lab/manifests.ts';
import { buildClusterRoleBinding, buildRoleBinding, buildUser } from '../../../lab/rbac-objects.ts';
import { sendRequest } from '../../../lab/request.ts';
import { LIST_PODS, LIST_PODS_ROLE, startWhoCanHub, summarizeAccess } from './who-can-hub.ts';

let hub;
let issuer;
let addTemporaryCluster;
let stopHub;

beforeAll(async () => {
  ({ hub, issuer, addTemporaryCluster, stop: stopHub } = await startWhoCanHub());
});
afterAll(() => stopHub());

test('who-can names the binding or grant behind each subject, including subjects of no issuer', async () => {
  expect(summarizeAccess(await hub.admin.whoCan({ resourceAttributes: LIST_PODS }))).toEqual([
    'east corp sre direct * sre',
    'east corp alice direct pay team',
    'east  alice direct pay team',
    'east  system:serviceaccount:pay:ci direct pay team',
    'west corp alice proxy web oncall',
  ]);
});

test('who-can narrows by namespace, label, cluster and issuer, and rejects a name that does not exist', async () => {
  const queryWhoCan = async (query) =>
    summarizeAccess(await hub.admin.whoCan({ resourceAttributes: LIST_PODS, ...query }));
  expect(await queryWhoCan({ resourceAttributes: { ...LIST_PODS, namespace: 'other' } })).toEqual([
    'east corp sre direct * sre',
  ]);
  expect(await queryWhoCan({ labelSelector: 'site=west' })).toHaveLength(1);
  expect(await queryWhoCan({ clusterName: 'east', issuer: 'corp' })).toHaveLength(2);
  await expect(queryWhoCan({ clusterName: 'eas' })).rejects.toMatchObject({ code: 'NotFound' });
  await expect(queryWhoCan({ issuer: 'crop' })).rejects.toMatchObject({ code: 'NotFound' });
  await expect(queryWhoCan({ resourceAttributes: { ...LIST_PODS, namespce: 'pay' } })).rejects.toThrow('unknown field');
});

test('an auditor may query, and may call no route that writes or that returns credentials', async () => {
  const token = await issuer.signToken({ sub: 'audrey', groups: ['audit'] });
  expect((await hub.createClient(token).whoCan({ resourceAttributes: LIST_PODS })).clusters).toHaveLength(2);
  await expect(
    hub.createClient(await issuer.signToken({ sub: 'alice' })).whoCan({ resourceAttributes: LIST_PODS }),
  ).rejects.toMatchObject({
    code: 'Forbidden',
  });

  const { paths } = (await sendRequest(`${hub.url}/openapi.json`)).body;
  const allowedPaths = [];
  for (const [path, methods] of Object.entries(paths)) {
    for (const method of Object.keys(methods).filter((name) => name !== 'get' && path.startsWith('/api/'))) {
      const url = hub.url + path.replace(/\{\w+\}/g, 'east');
      if ((await sendRequest(url, { method: method.toUpperCase(), token })).status !== 403) allowedPaths.push(path);
    }
  }
  expect(allowedPaths.sort()).toEqual([
    '/api/access',
    '/api/doctor/omissions',
    '/api/federation/check',
    '/api/who-can',
  ]);
});

test('a cluster that is registered again inherits no subjects', async () => {
  await addTemporaryCluster('recreated', [buildClusterRoleBinding('old', 'view', [buildUser('bob')])]);
  await hub.admin.delete('clusters', 'recreated');
  await hub.admin.apply([buildClusterManifest('recreated')]);
  expect((await hub.admin.whoCan({ resourceAttributes: LIST_PODS, clusterName: 'recreated' })).clusters).toEqual([]);
});

test('pages end at the limit and at the size of a response, even within one cluster', async () => {
  const bindings = Array.from({ length: 600 }, (_, namespaceIndex) =>
    buildRoleBinding(
      `ns-${namespaceIndex}`,
      'b'.repeat(250),
      'view',
      Array.from({ length: 20 }, (_, userIndex) => buildUser(`user-${userIndex}`)),
    ),
  );
  await addTemporaryCluster('large', bindings);
  const result = await hub.admin.whoCan({ resourceAttributes: LIST_PODS });
  expect(new Set(summarizeAccess(result).filter((line) => line.startsWith('large'))).size).toBe(12_000);
  expect(await hub.admin.whoCan({ resourceAttributes: LIST_PODS, limit: 1 })).toEqual(result);

  const query = { resourceAttributes: LIST_PODS, clusterName: 'large' };
  const firstPage = await hub.admin.whoCanPage(query);
  expect(JSON.stringify(firstPage).length).toBeLessThan(4_600_000);
  await hub.admin.putSnapshot('large', buildRbacList([LIST_PODS_ROLE, ...bindings.slice(1)]));
  await expect(hub.admin.whoCanPage({ ...query, continue: firstPage.metadata.continue })).rejects.toThrow('ask again');
});
