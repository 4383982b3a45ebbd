import { expect, test } from 'vitest';
import { grantKind } from '../../../../shared/domain/grants/kind.ts';
import { isAllowedByGrant } from '../../../../shared/domain/grants/tier-state.ts';
import { findPodSecurityError, findTierScopeError } from '../../../../shared/domain/grants/tiers.ts';
import { parseSchema } from '../../../../shared/platform/validation/validate.ts';
import { buildGrantManifest, formatTimeFromNow } from './grant-table.ts';

/** Parses `VERB RESOURCE[.GROUP][/SUBRESOURCE]`. */
function parseRequest(text) {
  const pattern = /^(?<verb>\S+) (?<resource>[^./]+)(?:\.(?<group>[^/]+))?(?:\/(?<subresource>.+))?$/;
  const { verb, resource, group = '', subresource } = pattern.exec(text).groups;
  return { verb, resource, group, subresource };
}

test.each([
  ['viewer', 'a', 'get pods/log', 'list secrets'],
  ['viewer', 'a', 'list deployments.apps', 'list nodes'],
  ['viewer', '*', 'list nodes', 'get nodes/proxy'],
  ['viewer', '*', 'list storageclasses.storage.k8s.io', 'list clusterroles.rbac.authorization.k8s.io'],
  ['developer', 'a', 'patch deployments.apps/scale', 'get secrets'],
  ['developer', 'a', 'create pods', 'create pods/exec'],
  ['developer', 'a', 'update ingresses.networking.k8s.io', 'create rolebindings.rbac.authorization.k8s.io'],
  ['developer', 'a', 'delete services', 'create serviceaccounts/token'],
  ['debugger', 'a', 'get pods/exec', 'create pods'],
  ['debugger', 'a', 'patch pods/ephemeralcontainers', 'get configmaps'],
  ['secrets-reader', 'a', 'watch secrets', 'update secrets'],
  ['admin', 'a', 'create rolebindings.rbac.authorization.k8s.io', 'patch namespaces'],
])('%s in %s may %s, and may not %s', (tier, namespace, allowed, denied) => {
  expect(isAllowedByGrant({ tier, namespace }, parseRequest(allowed))).toBe(true);
  expect(isAllowedByGrant({ tier, namespace }, parseRequest(denied))).toBe(false);
});

test('a grant allows nothing outside its namespace', () => {
  const request = { ...parseRequest('list pods'), namespace: 'b' };
  expect(['a', 'b', '*'].map((namespace) => isAllowedByGrant({ tier: 'viewer', namespace }, request))).toEqual([
    false,
    true,
    true,
  ]);
});

test.each(['developer', 'debugger', 'secrets-reader', 'admin'])(
  '%s is rejected where it allows escalation to cluster-admin',
  (tier) => {
    for (const namespace of ['*', 'kube-system', 'fleetgate-system', 'vault']) {
      expect(findTierScopeError({ tier, namespace }, ['vault'])).toMatch(
        namespace === '*' ? 'would lead to cluster-admin' : 'is protected',
      );
      expect(findTierScopeError({ tier: 'viewer', namespace }, ['vault'])).toBeUndefined();
    }
    expect(findTierScopeError({ tier, namespace: 'payments' }, ['vault'])).toBeUndefined();
  },
);

test.each([
  ['developer', undefined, true],
  ['debugger', 'privileged', true],
  ['admin', 'Baseline', true],
  ['admin', 'baseline', false],
  ['developer', 'restricted', false],
  ['secrets-reader', undefined, false],
])(
  '%s where the Pod Security level is %s: rejection is %s, unless acceptPrivilegedPods is set',
  (tier, podSecurity, isRejected) => {
    expect(findPodSecurityError({ tier }, { name: 'a', podSecurity }) !== undefined).toBe(isRejected);
    expect(findPodSecurityError({ tier, acceptPrivilegedPods: true }, { name: 'a', podSecurity })).toBeUndefined();
  },
);

test.each([
  [{ tier: 'cluster-admin', namespace: '*' }, 'spec.expiresAt: cluster-admin is granted only with an expiry'],
  [
    { tier: 'cluster-admin', expiresAt: formatTimeFromNow(1000) },
    'spec.namespace: cluster-admin is granted only at "*"',
  ],
  [{ subject: { issuer: 'corp', user: 'a', group: 'b' } }, 'spec.subject: must have exactly one'],
  [{ subject: { issuer: 'corp', user: 'a\nb' } }, 'spec.subject.user: must have no control characters'],
  [{ expiresAt: '2027-03-01T00:00:00' }, 'spec.expiresAt: must be a time with its zone'],
  [{ expiresAt: '2027-02-30T00:00:00Z' }, 'spec.expiresAt: must be a time with its zone'],
  [{ namespace: 'pay*' }, 'spec.namespace: must be a namespace'],
  [{ namespace: undefined }, 'spec.namespace: is required'],
])('a Grant with %j is invalid', (spec, message) => {
  expect(() => parseSchema(grantKind.schema, buildGrantManifest(spec))).toThrow(message);
});

test.each(['2027-03-01 01:00:00+01:00', '2027-03-01T01:00:00+0100'])('the expiry %s is parsed', (expiresAt) => {
  expect(parseSchema(grantKind.schema, buildGrantManifest({ expiresAt })).spec.expiresAt).toBe(
    '2027-03-01T01:00:00+01:00',
  );
});
