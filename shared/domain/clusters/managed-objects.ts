/** The names and labels on which the bootstrap and the reconciler must agree. */

import type { Rule } from '../rbac/rules.ts';

export const SYSTEM_NAMESPACE = 'fleetgate-system';

/** Each of these is the name of a ServiceAccount, of its ClusterRole and of the binding between them. */
export const PROXY_ACCOUNT = 'fleetgate-proxy';
export const RECONCILER_ACCOUNT = 'fleetgate-reconciler';

export const MANAGED_BY_LABEL = 'app.kubernetes.io/managed-by';
export const INSTANCE_LABEL = 'fleetgate.dev/instance';
export const KIND_LABEL = 'fleetgate.dev/kind';

export function formatServiceAccountUser(account: string): string {
  return `system:serviceaccount:${SYSTEM_NAMESPACE}:${account}`;
}

export function buildOwnerLabels(instanceId: string, kind: 'bootstrap' | 'tier' | 'binding'): Record<string, string> {
  return { [MANAGED_BY_LABEL]: 'fleetgate', [INSTANCE_LABEL]: instanceId, [KIND_LABEL]: kind };
}

/** Builds the only role of the proxy's account. A uid confers no rights, and cannot be impersonated without a user. */
export function buildProxyRole(instanceId: string, { users, groups }: { users: string[]; groups: string[] }) {
  const rules: Rule[] = [{ apiGroups: ['authentication.k8s.io'], resources: ['uids'], verbs: ['impersonate'] }];
  for (const [resource, names] of Object.entries({ users, groups })) {
    // A rule with no names matches every name, including `system:masters`.
    if (names.length === 0) continue;
    const resourceNames = [...new Set(names)].sort();
    rules.push({ apiGroups: [''], resources: [resource], verbs: ['impersonate'], resourceNames });
  }
  const metadata = { name: PROXY_ACCOUNT, labels: buildOwnerLabels(instanceId, 'bootstrap') };
  return { kind: 'ClusterRole' as const, metadata, rules };
}

export const NO_IDENTITIES = { users: [], groups: [] };

/** No binding may allow this request for the proxy's account. */
export const IMPERSONATE_MASTERS = { verb: 'impersonate', resource: 'groups', name: 'system:masters' };
