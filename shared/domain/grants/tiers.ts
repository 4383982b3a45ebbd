import type { ClusterNamespace } from '../clusters/status-schema.ts';
import { CLUSTER_WIDE } from '../rbac/scope.ts';

export const TIERS = ['viewer', 'developer', 'debugger', 'secrets-reader', 'admin', 'cluster-admin'] as const;
export type Tier = (typeof TIERS)[number];

/** A tier in one namespace, or at `*`. Each has one binding and one group, however many grants name it. */
export interface TierScope {
  tier: Tier;
  namespace: string;
}

/** The Secrets and ServiceAccounts in these namespaces allow escalation to cluster-admin, so only viewer is granted. */
const PROTECTED_NAMESPACES: readonly string[] = ['fleetgate-system', 'kube-system'];

/** Returns why `tier` may not be granted in `namespace`. No other tier may allow escalation to cluster-admin. */
export function findTierScopeError(
  { tier, namespace }: TierScope,
  extraProtectedNamespaces: readonly string[] = [],
): string | undefined {
  if (tier === 'viewer') return undefined;
  if (tier === 'cluster-admin') return namespace === CLUSTER_WIDE ? undefined : 'cluster-admin is granted only at "*"';
  if (namespace === CLUSTER_WIDE) {
    return `${tier} at "*" would lead to cluster-admin; name a namespace, or grant cluster-admin with an expiry`;
  }
  const isProtected = PROTECTED_NAMESPACES.includes(namespace) || extraProtectedNamespaces.includes(namespace);
  return isProtected ? `namespace ${namespace} is protected: only viewer can be granted in it` : undefined;
}

function canStartContainers(tier: Tier): boolean {
  return tier === 'developer' || tier === 'debugger' || tier === 'admin';
}

/** A subject that can start a privileged container controls its node, and can escalate from there to the cluster. */
export function findPodSecurityError(
  { tier, acceptPrivilegedPods }: { tier: Tier; acceptPrivilegedPods?: boolean },
  { name, podSecurity }: ClusterNamespace,
): string | undefined {
  const blocksPrivilegedPods = podSecurity === 'baseline' || podSecurity === 'restricted';
  if (blocksPrivilegedPods || acceptPrivilegedPods || !canStartContainers(tier)) return undefined;
  return (
    `namespace ${name} enforces neither the baseline nor the restricted Pod Security level, so ${tier} could start ` +
    'a privileged container there; label it pod-security.kubernetes.io/enforce=baseline, or set acceptPrivilegedPods'
  );
}
