import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { buildClusterManifest } from '../../../lab/manifests.ts';
import { buildRoleBinding, buildUser } from '../../../lab/rbac-objects.ts';
import { startScriptedCluster } from '../../../lab/scripted-cluster.ts';
import { advanceTime, startSharedTableHubs, VIEW_ROLE } from '../../../lab/shared-table-hubs.ts';
import { failAfterWrites } from '../../../lab/table-faults.ts';

const MINUTE_MS = 60_000;
const PAGE_SIZE = 2;
const ALICE = { sub: 'alice' };
const SYNC_FAILED = { status: 502, reason: 'pass-failed' };
const SYNC_BUSY = { status: 409, reason: 'pass-busy' };

let lab;
let cluster;

const scanCluster = (instance = lab.hub) => instance.admin.reconcile('scanned');
const getStatus = async () => (await lab.hub.admin.get('clusters', 'scanned')).status;

function buildBindings(user, namespaces) {
  return namespaces.map((namespace) => buildRoleBinding(namespace, 'b', 'view', [buildUser(user)]));
}

/** Makes the cluster pass each request for a later page of RoleBindings to `sendResponse`. */
function interceptLaterPages(sendResponse) {
  cluster.fault = (url, response) => {
    const isLaterPage = url.pathname.endsWith('/rolebindings') && url.searchParams.has('continue');
    if (isLaterPage) sendResponse(response);
    return isLaterPage;
  };
}

/** Clears the cluster's fault, and binds alice in `namespaces`. */
function resetCluster(namespaces) {
  cluster.fault = undefined;
  cluster.objects = [VIEW_ROLE, ...buildBindings('alice', namespaces)];
}

beforeAll(async () => {
  [lab, cluster] = await Promise.all([startSharedTableHubs(), startScriptedCluster([VIEW_ROLE], PAGE_SIZE)]);
  vi.spyOn(console, 'error').mockImplementation(() => {});
  await lab.addScannedCluster('scanned', cluster);
});
afterAll(() => Promise.all([lab.stop(), cluster.stop()]));

beforeEach(async () => {
  resetCluster(['a', 'b', 'c']);
  await scanCluster();
});

test('a scan that finds no change writes only its lease and status', async () => {
  const { written, writeUnits } = await lab.database.measureUsage(scanCluster);
  expect({ written, writeUnits }).toEqual({ written: ['status#Cluster', 'status#Cluster'], writeUnits: 2 });
});

test.each([
  ['a server error', (response) => response.writeHead(500).end('{"message": "etcd is down"}'), /500: etcd is down/],
  ['a closed connection', (response) => response.write('{"items": [', () => response.destroy()), /cannot reach/],
  ["a gateway's HTML page", (response) => response.end('<html>Sign in</html>'), /JSON/],
  ['an object that is not a list', (response) => response.end('{"kind": "Status"}'), /list/],
  [
    'a continue token that repeats',
    (response) => response.end('{"items": [], "metadata": {"continue": "2"}}'),
    /does not end/,
  ],
  ['a continue token that always expires', (response) => response.writeHead(410).end('{}'), /410/],
  ['a malformed object', (response) => response.end('{"items": [{"metadata": {"name": "x"}}]}'), /RoleBinding "x"/],
])('%s on a later page fails the scan, and deletes nothing', async (_description, sendResponse, messagePattern) => {
  interceptLaterPages(sendResponse);
  await expect(scanCluster()).rejects.toMatchObject(SYNC_FAILED);
  expect(await getStatus()).toMatchObject({ phase: 'Error', message: expect.stringMatching(messagePattern) });
  expect(await lab.getNamespacesByCluster(ALICE)).toEqual({ scanned: ['a', 'b', 'c'] });
});

test('a denial on a later page fails the scan with the token redacted, and deletes nothing', async () => {
  interceptLaterPages((response) => response.writeHead(403).end('{"message": "scanner-token may not"}'));
  await expect(scanCluster()).rejects.toMatchObject({ status: 502, reason: 'cluster-denied' });
  expect(await getStatus()).toMatchObject({ phase: 'Error', message: expect.stringContaining('403: [token]') });
  expect(await lab.getNamespacesByCluster(ALICE)).toEqual({ scanned: ['a', 'b', 'c'] });
});

test('a scan that finds no roles fails, and deletes nothing', async () => {
  cluster.objects = [];
  await expect(scanCluster()).rejects.toThrow(/no Role or ClusterRole/);
  expect(await lab.getNamespacesByCluster(ALICE)).toEqual({ scanned: ['a', 'b', 'c'] });
});

test('an expired continue token restarts the list', async () => {
  interceptLaterPages((response) => {
    resetCluster(['x', 'y', 'z']);
    response.writeHead(410).end('{}');
  });
  await scanCluster();
  expect(await lab.getNamespacesByCluster(ALICE)).toEqual({ scanned: ['x', 'y', 'z'] });
});

test('failures are retried after 1, 2, 4, 8 and then 10 minutes, until a scan succeeds', async () => {
  async function getMinutesUntilNextRun() {
    const { nextPassAt } = await getStatus();
    return Math.round((Date.parse(nextPassAt) - Date.now()) / MINUTE_MS);
  }

  cluster.fault = (_url, response) => response.writeHead(503).end();
  for (const expectedMinutes of [1, 2, 4, 8, 10, 10]) {
    await expect(scanCluster()).rejects.toMatchObject(SYNC_FAILED);
    expect(await getMinutesUntilNextRun()).toBe(expectedMinutes);
  }
  cluster.fault = undefined;
  expect((await scanCluster()).status).toMatchObject({ phase: 'Ready', kubernetesVersion: 'v1.34.0' });
  expect(await getMinutesUntilNextRun()).toBe(5);
});

test('while a sync run is in progress, no instance starts another', async () => {
  const interceptedRequest = new Promise(interceptLaterPages);
  const firstScan = scanCluster();
  const pendingResponse = await interceptedRequest;
  cluster.fault = undefined;

  for (const instance of [lab.hub, lab.secondHub]) await expect(scanCluster(instance)).rejects.toMatchObject(SYNC_BUSY);
  pendingResponse.end('{"items": []}');
  await firstScan;
  await scanCluster(lab.secondHub);
});

test("a killed sync run's lease outlasts its timeout, and then another instance can acquire it", async () => {
  await expect(lab.database.runWithInterceptor(failAfterWrites(1), scanCluster)).rejects.toMatchObject({
    reason: 'table-unavailable',
  });
  advanceTime(5 * MINUTE_MS);
  await expect(scanCluster(lab.secondHub)).rejects.toMatchObject(SYNC_BUSY);
  advanceTime(2 * MINUTE_MS);
  expect((await scanCluster(lab.secondHub)).status.phase).toBe('Ready');
});

test('an older snapshot never replaces a newer one, even if the newer one changed nothing', async () => {
  await lab.hub.admin.apply([buildClusterManifest('pushed')]);
  for (const source of [undefined, 'eks']) {
    const pushSnapshot = (namespace, ageMinutes) =>
      lab.pushSnapshot('pushed', buildBindings('bob', [namespace]), {
        source,
        takenAt: new Date(Date.now() - ageMinutes * MINUTE_MS),
      });
    await pushSnapshot('new', 3);
    await pushSnapshot('new', 1);
    await expect(pushSnapshot('old', 2)).rejects.toMatchObject({ status: 409, reason: 'pass-superseded' });
  }
  expect(await lab.getNamespacesByCluster({ sub: 'bob' })).toEqual({ pushed: ['new'] });
});

test('a cluster that is deleted and registered again inherits no token', async () => {
  await lab.addScannedCluster('recreated', cluster);
  onTestFinished(() => lab.hub.admin.delete('clusters', 'recreated'));
  await lab.hub.admin.delete('clusters', 'recreated');
  await lab.hub.admin.apply([buildClusterManifest('recreated', { mode: 'scan', server: cluster.url })]);

  expect((await lab.hub.admin.get('clusters', 'recreated')).status.phase).toBe('NoTokens');
  await expect(lab.hub.admin.reconcile('recreated')).rejects.toThrow(/no tokens/);
  // The only stored credential is that of the cluster `scanned`.
  expect((await lab.database.dumpItems()).filter(({ pk }) => pk.S.startsWith('credential#'))).toHaveLength(1);
});
