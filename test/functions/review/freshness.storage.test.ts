import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { buildClusterManifest } from '../../lab/manifests.ts';
import { buildGroup, buildRoleBinding, buildUser } from '../../lab/rbac-objects.ts';
import { advanceTime, startSharedTableHubs } from '../../lab/shared-table-hubs.ts';
import { DENIED } from '../../lab/table-faults.ts';

const MINUTE_MS = 60_000;
const buildViewBinding = (namespace, name) => buildRoleBinding(namespace, name, 'view', [buildUser(name)]);
let lab;

beforeAll(async () => {
  lab = await startSharedTableHubs();
  vi.spyOn(console, 'error').mockImplementation(() => {});
});
afterAll(() => lab.stop());

/** Reviews twice on each instance, because an instance drops what it read before it first read the change log. */
async function warmCaches(claims) {
  for (const instance of [lab.hub, lab.secondHub, lab.hub, lab.secondHub]) {
    expect(await lab.getNamespacesByCluster(claims, {}, instance)).not.toEqual({});
  }
}

test.each([
  ['a removed binding', (name) => lab.pushSnapshot(name, [])],
  ['a deleted cluster', (name) => lab.hub.admin.delete('clusters', name)],
  ['a removed identity', (name) => lab.hub.admin.apply([buildClusterManifest(name, { identities: [] })])],
])('%s takes effect immediately on the same instance, and within 5 s on another', async (description, revokeAccess) => {
  const sub = description.replaceAll(' ', '-');
  await lab.addPushedCluster(sub, [buildViewBinding('a', sub)]);
  await warmCaches({ sub });
  await revokeAccess(sub);
  expect(await lab.getNamespacesByCluster({ sub })).toEqual({});
  advanceTime(4000);
  expect(await lab.getNamespacesByCluster({ sub }, {}, lab.secondHub)).toEqual({});
});

test('deleting an issuer invalidates a token that both instances have verified', async () => {
  await lab.hub.admin.apply([lab.issuer.buildManifest('guests', { audiences: ['guests'] })]);
  const token = await lab.issuer.signToken({ aud: 'guests' });
  const localClient = lab.hub.createClient(token);
  const remoteClient = lab.secondHub.createClient(token);
  advanceTime(4000);
  for (const client of [localClient, remoteClient, localClient, remoteClient]) await client.review();
  await lab.hub.admin.delete('issuers', 'guests');
  await expect(localClient.review()).rejects.toMatchObject({ status: 401 });
  advanceTime(4000);
  await expect(remoteClient.review()).rejects.toMatchObject({ status: 401 });
});

test('a changed prefix takes effect without a new snapshot', async () => {
  await lab.addPushedCluster('remapped', [
    buildViewBinding('plain', 'carol'),
    buildViewBinding('prefixed', 'oidc:carol'),
  ]);
  expect(await lab.getNamespacesByCluster({ sub: 'carol' })).toEqual({ remapped: ['plain'] });
  await lab.hub.admin.apply([
    buildClusterManifest('remapped', { identities: [{ issuer: 'corp', usernamePrefix: 'oidc:' }] }),
  ]);
  expect(await lab.getNamespacesByCluster({ sub: 'carol' })).toEqual({ remapped: ['prefixed'] });
});

test('a cluster registered again inherits no rows, even if they were never cleaned up', async () => {
  await lab.addPushedCluster('recreated', [buildViewBinding('a', 'dave')]);
  await lab.pushSnapshot('recreated', [buildViewBinding('b', 'dave')], { source: 'eks' });
  const denySyncCalls = (call, forward) => (/"(status|index)#/.test(JSON.stringify(call.input)) ? DENIED : forward());
  await lab.database.runWithInterceptor(denySyncCalls, () => lab.hub.admin.delete('clusters', 'recreated'));
  await lab.hub.admin.apply([buildClusterManifest('recreated')]);

  expect(await lab.getNamespacesByCluster({ sub: 'dave' })).toEqual({});
  expect((await lab.hub.admin.get('clusters', 'recreated')).status).toMatchObject({ phase: 'Pending', sources: [] });
  await lab.pushSnapshot('recreated', [buildViewBinding('c', 'dave')]);
  expect(await lab.getNamespacesByCluster({ sub: 'dave' })).toEqual({ recreated: ['c'] });
});

test('an entry becomes stale after three intervals without a sync run, and fresh with the next snapshot', async () => {
  await lab.addPushedCluster('ageing', [buildViewBinding('a', 'erin')], { scanInterval: '1m' });
  const client = lab.secondHub.createClient(await lab.issuer.signToken({ sub: 'erin' }));
  const isStaleAfter = async (durationMs) => {
    advanceTime(durationMs);
    return (await client.clusters())[0].stale;
  };
  expect(await isStaleAfter(2.5 * MINUTE_MS)).toBe(false);
  expect(await isStaleAfter(0.6 * MINUTE_MS)).toBe(true);
  await lab.pushSnapshot('ageing', [buildViewBinding('a', 'erin')]);
  expect(await isStaleAfter(4000)).toBe(false);

  // An unchanged snapshot is not in the change log, so the other instance must read the state again.
  advanceTime(2 * MINUTE_MS);
  await lab.pushSnapshot('ageing', [buildViewBinding('a', 'erin')]);
  expect(await isStaleAfter(2 * MINUTE_MS)).toBe(false);
});

test('whichever read of a review fails, the response is 503 and not a shorter list', async () => {
  const namespaces = Array.from({ length: 60 }, (_, index) => `namespace-${index}`).sort();
  await lab.addPushedCluster(
    'wide',
    namespaces.map((name) => buildRoleBinding(name, 'b', 'view', [buildGroup('wide')])),
  );
  await lab.addPushedCluster('narrow', [buildViewBinding('a', 'frank')]);
  const spec = { resourceAttributes: { verb: 'get', resource: 'pods' } };

  let failingIndex = 0;
  for (; ; failingIndex++) {
    const coldInstance = await lab.startInstance();
    const runReview = () => lab.getNamespacesByCluster({ sub: 'frank', groups: ['wide'] }, spec, coldInstance);
    let callCount = 0;
    const failOneCall = (_call, forward) => (callCount++ === failingIndex ? DENIED : forward());
    const outcome = await lab.database.runWithInterceptor(failOneCall, runReview).catch((error) => error.status);
    expect(await runReview()).toEqual({ narrow: ['a'], wide: namespaces });
    if (callCount <= failingIndex) break;
    expect(outcome).toBe(503);
  }
  expect(failingIndex).toBeGreaterThan(5);
});
