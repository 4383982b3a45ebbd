import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assignClusterIds } from '../../../../clients/cli/cluster/assign-ids.ts';
import { buildClusterManifest } from '../../../lab/manifests.ts';
import { generateText, SEEDED_RUNS } from '../../../lab/properties.ts';

function buildContext(name, host = 'a') {
  return { name, server: `https://${host}.example.com` };
}

function listAssignedIds(contexts, registeredClusters = []) {
  return assignClusterIds(contexts, registeredClusters).map(({ clusterId }) => clusterId);
}

test.each([
  ['arn:aws:eks:eu-west-1:111122223333:cluster/Prod_EU', /^prod-eu$/],
  ['admin@prod.eu-west-1.eksctl.io', /^prod$/],
  ['gke_shop_europe-west1_web', /^gke-shop-europe-west1-web$/],
  ['-Zürich 2-', /^zurich-2$/],
  ['本番', /^cluster-[0-9a-f]{6}$/],
  [`${'a'.repeat(55)}-${'b'.repeat(20)}`, /^a{55}-[0-9a-f]{6}$/],
])('the context %s gets a valid id', (contextName, expectedId) => {
  expect(listAssignedIds([buildContext(contextName)])).toEqual([expect.stringMatching(expectedId)]);
});

test('any contexts on different servers get ids that are valid and distinct', () => {
  const fragments = ['a', 'A', 'é', '本', '-', '_', '@', '.eksctl.io', 'arn:aws:eks:r:1:cluster/', 'x'.repeat(30)];
  const property = fc.property(fc.array(generateText(...fragments)), (contextNames) => {
    const ids = listAssignedIds(contextNames.map((name, index) => buildContext(name, `host-${index}`)));
    for (const id of ids) expect(id).toMatch(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/);
    expect(new Set(ids).size).toBe(contextNames.length);
  });
  fc.assert(property, SEEDED_RUNS);
});

test('two clusters with the same preferred id get distinct ids that do not depend on their order', () => {
  const contexts = [buildContext('Prod', 'a'), buildContext('prod', 'b')];
  expect(new Set(listAssignedIds(contexts)).size).toBe(2);
  expect(listAssignedIds(contexts.toReversed())).toEqual(listAssignedIds(contexts).toReversed());
});

test('a registered cluster retains its id, and no other cluster gets that id', () => {
  const registeredCluster = buildClusterManifest('prod', { server: 'https://a.example.com:443/' });
  const contexts = [buildContext('renamed', 'a'), buildContext('prod', 'b')];
  expect(listAssignedIds(contexts, [registeredCluster])).toEqual(['prod', expect.stringMatching(/^prod-/)]);
});

test('a context gets the id of a registered cluster that has its name and no address', () => {
  const registeredCluster = buildClusterManifest('prod', { server: undefined });
  expect(listAssignedIds([buildContext('prod', 'b')], [registeredCluster])).toEqual(['prod']);
});
