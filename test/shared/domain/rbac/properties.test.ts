import fc from 'fast-check';
import { expect, it } from 'vitest';
import { createSnapshot } from '../../../../shared/domain/access-index/snapshot.ts';
import { describeRequest } from '../../../../shared/domain/rbac/describe.ts';
import { parseRbacList } from '../../../../shared/domain/rbac/objects.ts';
import { resolveRequest } from '../../../../shared/domain/rbac/resource-names.ts';
import { generateRbac } from '../../../lab/generated-rbac.ts';
import { buildRbacList } from '../../../lab/manifests.ts';
import { generateText, ignoreInvalidInput, SEEDED_RUNS } from '../../../lab/properties.ts';
import { createRandom } from '../../../lab/random.ts';

const objects = JSON.parse(JSON.stringify(generateRbac(createRandom(1))));

/** Returns a copy of `value` with `replacement` in it. Each of `keyIndexes` selects a key at the next depth. */
function replaceNestedValue(value, keyIndexes, replacement) {
  const keys = typeof value === 'object' && value ? Object.keys(value) : [];
  if (keyIndexes.length === 0 || keys.length === 0) return replacement;
  const key = keys[keyIndexes[0] % keys.length];
  return Object.assign(structuredClone(value), {
    [key]: replaceNestedValue(value[key], keyIndexes.slice(1), replacement),
  });
}

it('either rejects a corrupted object or can index it', () => {
  const keyIndexLists = fc.array(fc.nat(), { maxLength: 4 });
  const replacements = fc.oneof(fc.jsonValue(), fc.constant({ toString: 1 }));
  const property = fc.property(fc.constantFrom(...objects), keyIndexLists, replacements, (object, path, value) => {
    const parsed = ignoreInvalidInput(() => parseRbacList(buildRbacList([replaceNestedValue(object, path, value)])));
    if (parsed) expect(createSnapshot(parsed).shards.size).toBe(1);
  });
  fc.assert(property, { ...SEEDED_RUNS, numRuns: 2000 });
});

it('stops at the first of 100,000 validation errors, since each would use memory', () => {
  const invalidValues = Array(100_000).fill(0);
  expect(() => parseRbacList(buildRbacList(invalidValues))).toThrow(/^items\[0\]: [^;]*$/);
  const role = { kind: 'ClusterRole', metadata: { name: 'a' }, rules: [{ verbs: invalidValues }] };
  expect(() => parseRbacList(buildRbacList([role]))).toThrow(/verbs\[0\]: [^;]*$/);
});

it('returns the same objects when it parses its own output', () => {
  const property = fc.property(fc.subarray(objects), (subset) => {
    const parsed = parseRbacList(buildRbacList(subset));
    expect(parsed).toHaveLength(subset.length);
    expect(parseRbacList(buildRbacList(JSON.parse(JSON.stringify(parsed))))).toEqual(parsed);
  });
  fc.assert(property, { ...SEEDED_RUNS, numRuns: 30 });
});

it('resolves the description of a request to the same request', () => {
  const type = fc.constantFrom('pods', 'deploy', 'ingress', 'widgets', 'sa');
  const property = fc.property(type, generateText('.apps', '.example.com', '/log', '/web'), (resourceType, suffix) => {
    const request = ignoreInvalidInput(() => resolveRequest({ verb: 'get', resource: resourceType + suffix }));
    fc.pre(request !== undefined);
    const [verb, resource, name] = describeRequest(request).split(' ');
    expect(resolveRequest({ verb, resource, name })).toEqual(request);
  });
  fc.assert(property, SEEDED_RUNS);
});
