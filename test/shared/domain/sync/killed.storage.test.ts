import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { clockWithoutPropagationDelay } from '../../../lab/clocks.ts';
import { buildClusterManifest, buildRbacList } from '../../../lab/manifests.ts';
import {
  buildClusterRole,
  buildClusterRoleBinding,
  buildGroup,
  buildRoleBinding,
  buildRule,
  buildUser,
} from '../../../lab/rbac-objects.ts';
import { startScriptedCluster } from '../../../lab/scripted-cluster.ts';
import { advanceTime, startSharedTableHubs, VIEW_ROLE } from '../../../lab/shared-table-hubs.ts';
import { failAfterWrites } from '../../../lab/table-faults.ts';

const buildNames = (count, prefix) => Array.from({ length: count }, (_, index) => `${prefix}-${index}`).sort();
const buildViewerRole = (name) => buildClusterRole(name, [buildRule(['list'], ['pods', name])]);

const OTHER_CLUSTERS = buildNames(26, 'other');
const ROLE_NAMES = buildNames(25, 'role');

/** Each scenario has the target cluster's objects in two states, and the namespaces that each caller has in them. */
const SCENARIOS = [
  {
    description: 'subjects bound in few clusters',
    objects: {
      before: [buildRoleBinding('a', 'b', 'view', ['removed', 'moved', 'extended'].map(buildUser))],
      after: [
        buildViewerRole('new'),
        buildRoleBinding('b', 'b', 'new', ['moved', 'added'].map(buildUser)),
        ...ROLE_NAMES.flatMap((name) => [
          buildViewerRole(name),
          buildRoleBinding(name, 'b', name, [buildUser('extended')]),
        ]),
      ],
    },
    otherClusters: [],
    callers: [
      { claims: { sub: 'removed' }, namespaces: { before: ['a'], after: undefined } },
      { claims: { sub: 'moved' }, namespaces: { before: ['a'], after: ['b'] } },
      { claims: { sub: 'added' }, namespaces: { before: undefined, after: ['b'] } },
      { claims: { sub: 'extended' }, namespaces: { before: ['a'], after: ROLE_NAMES } },
    ],
  },
  {
    description: 'subjects bound in very many clusters',
    objects: {
      before: [buildRoleBinding('a', 'b', 'view', ['removed', 'moved'].map(buildGroup))],
      after: [buildViewerRole('newer'), buildRoleBinding('b', 'b', 'newer', ['moved', 'added'].map(buildGroup))],
    },
    otherClusters: OTHER_CLUSTERS,
    callers: [
      { claims: { groups: ['removed'] }, namespaces: { before: ['a'], after: undefined } },
      { claims: { groups: ['moved'] }, namespaces: { before: ['a'], after: ['b'] } },
      { claims: { groups: ['added'] }, namespaces: { before: undefined, after: ['b'] } },
    ],
  },
];

let lab;
let cluster;
/** The client of the one instance that runs syncs, which can therefore take over the lease of a killed run. */
let admin;

beforeAll(async () => {
  [lab, cluster] = await Promise.all([startSharedTableHubs(), startScriptedCluster([VIEW_ROLE])]);
  ({ admin } = await lab.startInstance({ clock: clockWithoutPropagationDelay }));
  vi.spyOn(console, 'error').mockImplementation(() => {});

  const binding = buildClusterRoleBinding('all', 'view', ['removed', 'moved', 'added'].map(buildGroup));
  await admin.apply(OTHER_CLUSTERS.map((name) => buildClusterManifest(name)));
  for (const name of OTHER_CLUSTERS) await admin.putSnapshot(name, buildRbacList([VIEW_ROLE, binding]));
});
afterAll(() => Promise.all([lab.stop(), cluster.stop()]));

beforeEach(async () => {
  cluster.objects = [VIEW_ROLE];
  await admin.apply([buildClusterManifest('target', { mode: 'scan', server: cluster.url })]);
  await admin.saveTokens('target', cluster.tokens);
});

function scanTarget(objects) {
  cluster.objects = [VIEW_ROLE, ...objects];
  return admin.reconcile('target');
}

/** Runs `work` killed after 0, 1, 2... writes until it completes, and returns its write count. */
async function killAfterEachWrite(work, verifyState) {
  for (let writeCount = 0; ; writeCount++) {
    const fault = failAfterWrites(writeCount);
    await lab.database.runWithInterceptor(fault, () =>
      work().catch((error) => expect(fault.hasFailed(), error.message).toBe(true)),
    );
    await verifyState(`killed after ${writeCount} writes`);
    if (!fault.hasFailed()) return writeCount;
  }
}

async function expectDeletionToLeaveNoItems() {
  await admin.delete('clusters', 'target');
  const items = await lab.database.dumpItems();
  expect(items.filter((item) => JSON.stringify(item).includes('target'))).toEqual([]);
}

describe.each(SCENARIOS)('a scan of $description, killed after each write', ({ objects, otherClusters, callers }) => {
  /** Runs each caller's review on another instance, whose cache has followed every step. */
  async function expectAccess(selectAllowedResults, label) {
    advanceTime(2000);
    const verifyCaller = async ({ claims, namespaces }) => {
      const { target, ...others } = await lab.getNamespacesByCluster(claims, {}, lab.secondHub);
      expect(Object.keys(others), label).toEqual(otherClusters);
      expect(selectAllowedResults(namespaces), label).toContainEqual(target);
    };
    await Promise.all(callers.map(verifyCaller));
  }

  const expectState = (state, label) => expectAccess((namespaces) => [namespaces[state]], label);

  /** While its rows are being moved, a subject can also have the union of its old and its new access. */
  const expectEitherState = (label) =>
    expectAccess(
      ({ before, after }) => (before && after ? [before, after, [...before, ...after]] : [before, after]),
      label,
    );

  test('converges on the next scan when the change is reverted, and a deletion then leaves no items', async () => {
    await scanTarget(objects.before);
    const writeCount = await killAfterEachWrite(
      () => scanTarget(objects.after),
      async (label) => {
        await expectEitherState(label);
        await scanTarget(objects.before);
        await expectState('before', label);
      },
    );
    expect(writeCount).toBeGreaterThan(7);
    await expectDeletionToLeaveNoItems();
  });

  test('converges on the next scan when the change persists, and a deletion then leaves no items', async () => {
    await scanTarget(objects.after);
    await killAfterEachWrite(
      () => scanTarget(objects.before),
      async (label) => {
        await expectEitherState(label);
        await scanTarget(objects.before);
        await expectState('before', label);
        await scanTarget(objects.after);
      },
    );
    await expectState('after', 'after the last scan');
    await expectDeletionToLeaveNoItems();
  });
});
