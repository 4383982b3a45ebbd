import {
  buildOwnerLabels,
  buildProxyRole,
  NO_IDENTITIES,
  PROXY_ACCOUNT,
  RECONCILER_ACCOUNT,
} from '../clusters/managed-objects.ts';
import { buildRules } from '../grants/stock-rules.ts';
import { BASE_ROLE_NAMES, BOUND_ROLE_NAMES } from '../grants/tier-roles.ts';
import { RBAC_GROUP } from '../kubernetes/read-rbac.ts';
import type { Rule } from '../rbac/rules.ts';

/** The reconciler uses server-side apply, where `resourceNames` also limits creation, so it can write no other name. */
export const RECONCILER_RULES: Rule[] = [
  ...buildRules(['get', 'list'], {
    [RBAC_GROUP]: 'clusterrolebindings clusterroles rolebindings roles',
    '': 'namespaces',
  }),
  ...buildRules(['create'], { 'authorization.k8s.io': 'subjectaccessreviews' }),
  buildRbacRule(['escalate', 'patch'], ['clusterroles'], [PROXY_ACCOUNT]),
  buildRbacRule(['create', 'delete', 'escalate', 'patch'], ['clusterroles'], [...BOUND_ROLE_NAMES, ...BASE_ROLE_NAMES]),
  buildRbacRule(['bind'], ['clusterroles'], BOUND_ROLE_NAMES),
  buildRbacRule(['create', 'delete', 'patch'], ['clusterrolebindings', 'rolebindings'], BOUND_ROLE_NAMES),
];

function buildRbacRule(verbs: string[], resources: string[], resourceNames: string[]): Rule {
  return { apiGroups: [RBAC_GROUP], resources, verbs, resourceNames };
}

/** Builds the ClusterRole of each ServiceAccount of a managed cluster. A role has the name of its account. */
export function buildManagedRoles(instanceId: string) {
  const proxyRole = buildProxyRole(instanceId, NO_IDENTITIES);
  const reconcilerRole = {
    kind: 'ClusterRole' as const,
    metadata: { name: RECONCILER_ACCOUNT, labels: buildOwnerLabels(instanceId, 'bootstrap') },
    rules: RECONCILER_RULES,
  };
  return [proxyRole, reconcilerRole].map((role) => ({ apiVersion: `${RBAC_GROUP}/v1`, ...role }));
}
