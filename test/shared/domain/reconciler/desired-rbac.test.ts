import { expect, test } from 'vitest';
import { toGrantEntry } from '../../../../shared/domain/grants/grant-entry.ts';
import { computeDesiredRbac } from '../../../../shared/domain/reconciler/desired-rbac.ts';
import { buildGrantManifest } from '../grants/grant-table.ts';

const NAMESPACES = [
  { name: 'payments', podSecurity: 'baseline' },
  { name: 'open' },
  { name: 'vault', podSecurity: 'restricted' },
];

function computeRbac(...specs) {
  const grants = specs.map((spec, index) => toGrantEntry(buildGrantManifest(spec, `g${index}`)));
  const rbac = computeDesiredRbac({
    instanceId: 'hub-a',
    grants,
    namespaces: NAMESPACES,
    protectedNamespaces: ['vault'],
  });
  const impersonatedNames = Object.fromEntries(
    rbac.proxyRole.rules.map((rule) => [rule.resources, rule.resourceNames]),
  );
  return { ...rbac, impersonatedNames };
}

test('with no grants there is no rule for users or groups, since an empty list would match all', () => {
  expect(computeRbac().impersonatedNames).toStrictEqual({ uids: undefined });
});

test('grants of one tier and scope share a binding, and the proxy lists exactly the identities that it may impersonate', () => {
  const { bindings, impersonatedNames } = computeRbac(
    {},
    { subject: { issuer: 'corp', group: 'system:masters' } },
    { namespace: '*' },
  );
  expect([...bindings.values()].map(({ kind, roleRef, subjects }) => [kind, roleRef.name, subjects[0].name])).toEqual([
    ['RoleBinding', 'fleetgate-viewer', 'fleetgate:tier:viewer:payments'],
    ['ClusterRoleBinding', 'fleetgate-cluster-viewer', 'fleetgate:tier:viewer:*'],
  ]);
  expect(impersonatedNames).toEqual({
    users: ['fleetgate:group-member', 'fleetgate:user:corp:alice'],
    groups: ['fleetgate:tier:viewer:*', 'fleetgate:tier:viewer:payments'],
  });
});

test.each([
  [{ namespace: 'gone' }, 'namespace gone does not exist'],
  [{ tier: 'developer', namespace: 'open' }, 'enforces neither'],
  [{ tier: 'secrets-reader', namespace: 'vault' }, 'is protected'],
])("%j gets no binding, and does not affect its subject's other grant", (spec, expectedReason) => {
  const { bindings, exclusionReasons, impersonatedNames } = computeRbac(spec, {});
  expect([...bindings.keys()]).toEqual(['fleetgate:tier:viewer:payments']);
  expect([...exclusionReasons.values()]).toEqual([expect.stringContaining(expectedReason)]);
  expect(impersonatedNames.groups).toHaveLength(2);
});

test('a grant that accepts privileged pods creates no binding while it shares one with a grant that does not', () => {
  const privilegedSpec = { tier: 'developer', namespace: 'open', acceptPrivilegedPods: true };
  expect(computeRbac(privilegedSpec).bindings.size).toBe(1);
  expect(computeRbac({ tier: 'developer', namespace: 'open' }, privilegedSpec).bindings.size).toBe(0);
});
