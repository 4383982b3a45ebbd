import { afterAll, beforeAll, expect, test } from 'vitest';
import { createCa } from '../../lab/certificates.ts';
import { buildClusterManifest } from '../../lab/manifests.ts';
import { buildClusterRoleBinding, buildRoleBinding, buildUser } from '../../lab/rbac-objects.ts';
import { sendRequest } from '../../lab/request.ts';
import { startSharedTableHubs } from '../../lab/shared-table-hubs.ts';

const REVIEW_PATH = '/apis/access.fleetgate.dev/v1alpha1/selfclusteraccessreviews';
const ALICE = { sub: 'alice' };
const LOGIN = { oidc: { clientID: 'kubernetes' } };
let lab;
let ca;
let token;

const sendReview = (body, options = {}, path = REVIEW_PATH) =>
  sendRequest(lab.hub.url + path, { token, body, ...options });

beforeAll(async () => {
  [lab, { cert: ca }] = await Promise.all([startSharedTableHubs(), createCa()]);
  token = await lab.issuer.signToken(ALICE);
  const detailedSpec = {
    displayName: 'Zürich "1"',
    endpoint: 'https://public.example.com',
    caBundle: ca,
    identities: [{ issuer: 'corp', login: LOGIN }],
  };
  await lab.hub.admin.apply([
    buildClusterManifest('c', {}, { env: 'prod' }),
    buildClusterManifest('a', detailedSpec, { env: 'prod' }),
    buildClusterManifest('b', {}, { env: 'dev' }),
  ]);
  await lab.pushSnapshot(
    'a',
    ['y', 'x'].map((namespace) => buildRoleBinding(namespace, 'b', 'view', [buildUser('alice')])),
  );
  for (const name of ['b', 'c'])
    await lab.pushSnapshot(name, [buildClusterRoleBinding('b', 'view', [buildUser('alice')])]);
});
afterAll(() => lab.stop());

test('an entry has all that a client needs to reach the cluster', async () => {
  const { status, body } = await sendReview({});
  expect(status).toBe(201);
  expect(body).toMatchObject({ apiVersion: 'access.fleetgate.dev/v1alpha1', kind: 'SelfClusterAccessReview' });
  expect(body.status.user).toEqual({ issuer: 'corp', username: 'alice', groups: ['system:authenticated'] });
  expect(body.status.clusters.map(({ clusterName }) => clusterName)).toEqual(['a', 'b', 'c']);
  expect(body.status.clusters[0]).toEqual({
    clusterName: 'a',
    via: 'direct',
    displayName: 'Zürich "1"',
    labels: { env: 'prod' },
    endpoint: 'https://public.example.com',
    certificateAuthorityData: btoa(ca),
    allNamespaces: false,
    namespaces: ['x', 'y'],
    stale: false,
    login: LOGIN,
  });
});

test('a caller without access gets an empty list', async () => {
  expect((await sendReview({}, { token: await lab.issuer.signToken({ sub: 'nobody' }) })).body.status.clusters).toEqual(
    [],
  );
});

test('a namespace narrows the request, and a selector or a name narrows the clusters', async () => {
  const resourceAttributes = { verb: 'get', resource: 'pods', namespace: 'x' };
  expect(await lab.getNamespacesByCluster(ALICE, { resourceAttributes, labelSelector: 'env=prod' })).toEqual({
    a: ['x'],
    c: '*',
  });
  expect(await lab.getNamespacesByCluster(ALICE, { labelSelector: 'env notin (prod)' })).toEqual({ b: '*' });
  expect(await lab.getNamespacesByCluster(ALICE, { clusterName: 'c' })).toEqual({ c: '*' });
});

test.each([
  [{ limit: 1 }, [['a'], ['b'], ['c']]],
  [{ limit: 2 }, [['a', 'b'], ['c']]],
  [{ limit: 3 }, [['a', 'b', 'c']]],
  [{ limit: 1, labelSelector: 'env=prod' }, [['a'], ['c']]],
])('pages with %j', async (spec, expected) => {
  const pages = [];
  let continueToken = '';
  do {
    const { body } = await sendReview({ spec: { ...spec, continue: continueToken } });
    pages.push(body.status.clusters.map(({ clusterName }) => clusterName));
    continueToken = body.metadata.continue;
  } while (continueToken);
  expect(pages).toEqual(expected);
});

test("kcp's clients get the same status under their own apiVersion", async () => {
  const { body } = await sendReview(
    {},
    {},
    '/services/access/apis/access.contrib.kcp.io/v1alpha1/selfclusteraccessreviews',
  );
  expect(body.apiVersion).toBe('access.contrib.kcp.io/v1alpha1');
  expect(body.status).toEqual((await sendReview({})).body.status);
});

test.each([
  ['no token', {}, { token: undefined }, 401, /no token/],
  ['an impersonation header', {}, { headers: { 'IMPERSONATE-User': 'bob' } }, 403, /own caller/],
  ['another method', undefined, {}, 405, /POST/],
  ['malformed JSON', '{"spec":', {}, 400, /not valid JSON/],
  [
    'a mistyped field',
    { spec: { resourceAttributes: { verb: 'get', resource: 'pods', namspace: 'x' } } },
    {},
    400,
    /namspace/,
  ],
  ['a malformed selector', { spec: { labelSelector: 'env in (' } }, {}, 400, /env in/],
  ['an invalid continue token', { spec: { continue: 'x' } }, {}, 400, /continue/],
  ['a negative limit', { spec: { limit: -1 } }, {}, 400, /limit/],
  ['an oversized body', { metadata: 'x'.repeat(70_000) }, {}, 413, /64 KB/],
])('%s is rejected with a Status', async (_description, body, options, code, message) => {
  expect(await sendReview(body, options)).toMatchObject({
    status: code,
    body: { kind: 'Status', code, message: expect.stringMatching(message) },
  });
});
