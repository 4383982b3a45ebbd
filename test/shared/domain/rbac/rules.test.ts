import { expect, test } from 'vitest';
import { isAllowedByRules } from '../../../../shared/domain/rbac/rules.ts';
import { CLUSTER_WIDE, computeScope } from '../../../../shared/domain/rbac/scope.ts';

const BASE_RULE = { verbs: ['get'], apiGroups: [''], resources: ['pods'] };
const BASE_REQUEST = { verb: 'get', resource: 'pods' };

test.each([
  { feature: 'verbs', rule: {}, allowed: {}, denied: { verb: 'list' } },
  { feature: 'a wildcard verb', rule: { verbs: ['*'] }, allowed: { verb: 'bind' }, denied: { resource: 'nodes' } },
  { feature: 'a wildcard in the request', rule: {}, allowed: {}, denied: { verb: '*' } },
  { feature: 'API groups', rule: { apiGroups: ['apps'] }, allowed: { group: 'apps' }, denied: {} },
  { feature: 'letter case', rule: {}, allowed: { group: '' }, denied: { resource: 'Pods' } },
  { feature: 'a resource without its subresources', rule: {}, allowed: {}, denied: { subresource: 'log' } },
  { feature: 'a subresource', rule: { resources: ['pods/log'] }, allowed: { subresource: 'log' }, denied: {} },
  { feature: '*', rule: { resources: ['*'] }, allowed: { subresource: 'exec' }, denied: { group: 'apps' } },
  { feature: '*/scale', rule: { resources: ['*/scale'] }, allowed: { subresource: 'scale' }, denied: {} },
  {
    feature: 'pods/*, which is literal',
    rule: { resources: ['pods/*'] },
    allowed: { subresource: '*' },
    denied: { subresource: 'log' },
  },
  { feature: 'names', rule: { resourceNames: ['x'] }, allowed: { name: 'x' }, denied: {} },
  {
    feature: 'the name *, which is literal',
    rule: { resourceNames: ['*'] },
    allowed: { name: '*' },
    denied: { name: 'x' },
  },
  { feature: 'an empty list of names', rule: { resourceNames: [] }, allowed: { name: 'x' }, denied: { verb: 'list' } },
])('matches $feature as Kubernetes does', ({ rule, allowed, denied }) => {
  const rules = [{ ...BASE_RULE, ...rule }];
  expect(isAllowedByRules(rules, { ...BASE_REQUEST, ...allowed })).toBe(true);
  expect(isAllowedByRules(rules, { ...BASE_REQUEST, ...denied })).toBe(false);
});

test('one rule must match all of a request', () => {
  const rules = [BASE_RULE, { ...BASE_RULE, verbs: ['list'], resources: ['secrets'] }];
  expect(isAllowedByRules(rules, { verb: 'get', resource: 'secrets' })).toBe(false);
});

test('a scope is the whole cluster, the requested namespace, or the sorted namespaces', () => {
  const bound = new Set(['b', 'a']);
  expect(computeScope(new Set([...bound, CLUSTER_WIDE]), 'c')).toEqual({ allNamespaces: true, namespaces: [] });
  expect(computeScope(bound, 'b')).toEqual({ allNamespaces: false, namespaces: ['b'] });
  expect(computeScope(bound, undefined)).toEqual({ allNamespaces: false, namespaces: ['a', 'b'] });
  expect(computeScope(bound, 'c')).toBeUndefined();
  expect(computeScope(new Set(), undefined)).toBeUndefined();
});

test('a scope is truncated after 10,000 namespaces, and has namespacesTruncated', () => {
  const buildScope = (namespaceCount) =>
    computeScope(new Set(Array.from({ length: namespaceCount }, (_, index) => `n${index}`)), undefined);
  expect(buildScope(10_000)).not.toHaveProperty('namespacesTruncated');
  expect(buildScope(10_001).namespacesTruncated).toBe(true);
  expect(buildScope(10_001).namespaces).toHaveLength(10_000);
});
