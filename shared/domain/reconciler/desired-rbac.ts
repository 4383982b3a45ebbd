/** The RBAC that a cluster should have for its live grants. */

import { buildOwnerLabels, buildProxyRole } from '../clusters/managed-objects.ts';
import type { ClusterNamespace } from '../clusters/status-schema.ts';
import { formatImpersonatedUser, formatTierGroup, GROUP_MEMBER_USER } from '../grants/impersonation.ts';
import type { LiveGrant } from '../grants/schema.ts';
import {
  getAggregationLabel,
  getBaseRoleName,
  getRoleName,
  getTierRole,
  ROLES_WITH_BASE,
  TIER_ROLE_DEFINITIONS,
  TIER_ROLES,
  type TierRole,
} from '../grants/tier-roles.ts';
import { findPodSecurityError, findTierScopeError } from '../grants/tiers.ts';
import { RBAC_GROUP } from '../kubernetes/read-rbac.ts';
import { CLUSTER_WIDE } from '../rbac/scope.ts';
import type { ManagedBinding, ManagedRole } from './rbac-client.ts';

export interface ReconcileInputs {
  instanceId: string;
  grants: LiveGrant[];
  namespaces: ClusterNamespace[];
  protectedNamespaces?: readonly string[];
}

export interface DesiredRbac {
  proxyRole: ManagedRole;
  baseRoles: ManagedRole[];
  boundRoles: ManagedRole[];
  /** The binding of each tier group. */
  bindings: Map<string, ManagedBinding>;
  /** The reason for each tier group that has a live grant but must not have a binding. */
  exclusionReasons: Map<string, string>;
}

export function computeDesiredRbac(inputs: ReconcileInputs): DesiredRbac {
  const { instanceId, grants, namespaces, protectedNamespaces } = inputs;
  const namespacesByName = new Map(namespaces.map((namespace) => [namespace.name, namespace]));
  const bindings = new Map<string, ManagedBinding>();
  const exclusionReasons = new Map<string, string>();
  for (const grant of grants) {
    const group = formatTierGroup(grant);
    bindings.set(group, buildTierBinding(grant, instanceId));
    const validationError =
      findTierScopeError(grant, protectedNamespaces) ?? validateNamespace(grant, namespacesByName.get(grant.namespace));
    // Grants of one tier and scope share a binding, so one invalid grant excludes it for all of them.
    if (validationError) exclusionReasons.set(group, `grant ${grant.name}: ${validationError}`);
  }

  const users = grants.map(({ subject }) =>
    subject.kind === 'User' ? formatImpersonatedUser(subject.issuer, subject.name) : GROUP_MEMBER_USER,
  );
  return {
    // The role lists excluded groups too. The proxy sends them, and an unlisted one would fail a subject's other grants.
    proxyRole: buildProxyRole(instanceId, { users, groups: [...bindings.keys()] }),
    baseRoles: ROLES_WITH_BASE.map((role) => buildBaseRole(role, instanceId)),
    boundRoles: TIER_ROLES.map((role) => buildBoundRole(role, instanceId)),
    bindings: new Map([...bindings].filter(([group]) => !exclusionReasons.has(group))),
    exclusionReasons,
  };
}

function validateNamespace(grant: LiveGrant, namespace: ClusterNamespace | undefined): string | undefined {
  if (grant.namespace === CLUSTER_WIDE) return undefined;
  if (!namespace) return `namespace ${grant.namespace} does not exist; create it, or revoke the grant`;
  return findPodSecurityError(grant, namespace);
}

function buildTierBinding(grant: LiveGrant, instanceId: string): ManagedBinding {
  const name = getRoleName(getTierRole(grant));
  const namespace = grant.namespace === CLUSTER_WIDE ? undefined : grant.namespace;
  return {
    kind: namespace ? 'RoleBinding' : 'ClusterRoleBinding',
    metadata: { name, namespace, labels: buildOwnerLabels(instanceId, 'binding') },
    roleRef: { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name },
    subjects: [{ apiGroup: RBAC_GROUP, kind: 'Group', name: formatTierGroup(grant) }],
  };
}

function buildBoundRole(role: TierRole, instanceId: string): ManagedRole {
  const { includes = [], stockRole } = TIER_ROLE_DEFINITIONS[role];
  const selectedLabels = [role, ...includes].map(getAggregationLabel);
  if (stockRole) selectedLabels.push(`${RBAC_GROUP}/aggregate-to-${stockRole}`);
  return {
    kind: 'ClusterRole',
    metadata: { name: getRoleName(role), labels: buildOwnerLabels(instanceId, 'tier') },
    aggregationRule: { clusterRoleSelectors: selectedLabels.map((label) => ({ matchLabels: { [label]: 'true' } })) },
  };
}

function buildBaseRole(role: TierRole, instanceId: string): ManagedRole {
  const { rules } = TIER_ROLE_DEFINITIONS[role];
  const labels = { ...buildOwnerLabels(instanceId, 'tier'), [getAggregationLabel(role)]: 'true' };
  return {
    kind: 'ClusterRole',
    metadata: { name: getBaseRoleName(role), labels },
    rules: role === 'cluster-admin' ? [...rules, { nonResourceURLs: ['*'], verbs: ['*'] }] : rules,
  };
}
