import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startTestHub } from '../../lab/hub.ts';
import { buildClusterManifest } from '../../lab/manifests.ts';
import { sendRequest } from '../../lab/request.ts';
import { startTokenIssuer } from '../../lab/token-issuer.ts';

const CLUSTER_MANIFEST = buildClusterManifest('prod');

let hub;
let issuer;

const listClusters = (token) => sendRequest(`${hub.url}/api/clusters`, { token });
const putCluster = (token) =>
  sendRequest(`${hub.url}/api/clusters/prod`, { method: 'PUT', body: CLUSTER_MANIFEST, token });

beforeAll(async () => {
  issuer = await startTokenIssuer();
  hub = await startTestHub({ admin: ['corp:group:platform', 'corp:user:root'], auditor: ['corp:user:audrey'] });
  await hub.admin.apply([issuer.buildManifest('corp', { reviewAudiences: ['kubernetes'] }), CLUSTER_MANIFEST]);
});
afterAll(() => Promise.all([hub.stop(), issuer.stop()]));

test.each([
  { caller: 'an admin by username', claims: { sub: 'root' }, readStatus: 200, writeStatus: 200 },
  { caller: 'an admin by group', claims: { sub: 'pat', groups: ['platform'] }, readStatus: 200, writeStatus: 200 },
  { caller: 'an auditor', claims: { sub: 'audrey' }, readStatus: 200, writeStatus: 403 },
  { caller: 'a user without a role', claims: { sub: 'alice' }, readStatus: 403, writeStatus: 403 },
  { caller: "a user with the admin group's name", claims: { sub: 'platform' }, readStatus: 403, writeStatus: 403 },
  {
    caller: 'an admin with a review audience',
    claims: { sub: 'root', aud: 'kubernetes' },
    readStatus: 401,
    writeStatus: 401,
  },
])('$caller gets $readStatus for a read and $writeStatus for a write', async ({ claims, readStatus, writeStatus }) => {
  const token = await issuer.signToken(claims);
  expect((await listClusters(token)).status).toBe(readStatus);
  expect((await putCluster(token)).status).toBe(writeStatus);
});

test("an admin's username has no role at another issuer", async () => {
  const otherIssuer = await startTokenIssuer();
  onTestFinished(otherIssuer.stop);
  await hub.admin.apply([otherIssuer.buildManifest('other')]);
  expect((await listClusters(await otherIssuer.signToken({ sub: 'root' }))).status).toBe(403);
});

test('every route that is not public requires a token, and all but three deny a user without a role', async () => {
  const { paths } = (await sendRequest(`${hub.url}/openapi.json`)).body;
  const token = await issuer.signToken({ sub: 'no-role' });
  const allowedOperations = [];
  for (const [path, operationsByMethod] of Object.entries(paths)) {
    const url = hub.url + path.replace(/\{\w+\}/g, 'prod');
    for (const [method, { security, operationId }] of Object.entries(operationsByMethod)) {
      const isPublic = security.length === 0;
      if (isPublic) continue;
      expect((await sendRequest(url, { method })).status, operationId).toBe(401);
      const { status } = await sendRequest(url, { method, token });
      if (status !== 403) allowedOperations.push(operationId);
    }
  }
  expect(allowedOperations.sort()).toEqual(['grants.mine', 'review', 'whoami']);
});
