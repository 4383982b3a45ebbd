/** Decides what grants allow, from the rules that the tiers really have on each cluster. */
import type { Reader } from '../../platform/table/reader.ts';
import { isAllowedByRules, type ResourceAttributes } from '../rbac/rules.ts';
import { CLUSTER_WIDE } from '../rbac/scope.ts';
import { formatTierGroup } from './impersonation.ts';
import { getTierRuleSets, getTierStates, type TierState } from './tier-repository.ts';
import { BUILT_IN_RULES, getTierRole } from './tier-roles.ts';
import type { TierScope } from './tiers.ts';

type ClusterTierScope = TierScope & { cluster: string; clusterUid: string };

/** Returns why the reconciler has left a grant without its binding, if it has. */
export function getUnboundReason(grant: ClusterTierScope, state: TierState | undefined): string | undefined {
  return state?.clusterUid === grant.clusterUid ? state.unbound[formatTierGroup(grant)] : undefined;
}

/** A request without a namespace is judged in the grant's own scope. */
export function isAllowedByGrant(
  grant: TierScope,
  request: ResourceAttributes,
  rules = BUILT_IN_RULES[getTierRole(grant)],
): boolean {
  const isInScope = !request.namespace || grant.namespace === CLUSTER_WIDE || grant.namespace === request.namespace;
  return isInScope && isAllowedByRules(rules, request);
}

/** Returns those of `grants` that allow `request`. It uses each cluster's own roles, so aggregated rules count. */
export async function filterGrantsAllowing<G extends ClusterTierScope>(
  reader: Reader,
  grants: readonly G[],
  request: ResourceAttributes,
): Promise<G[]> {
  if (grants.length === 0) return [];
  const clusters = grants.map(({ cluster }) => cluster);
  const states = await getTierStates(reader, clusters);

  function getRuleSetId(grant: G): string | undefined {
    const state = states.get(grant.cluster);
    return state?.clusterUid === grant.clusterUid ? state.ruleSets[getTierRole(grant)] : undefined;
  }
  const ruleSetIds = grants.map(getRuleSetId).filter((id) => id !== undefined);
  const ruleSets = await getTierRuleSets(reader, ruleSetIds);

  return grants.filter((grant) => {
    if (getUnboundReason(grant, states.get(grant.cluster))) return false;
    return isAllowedByGrant(grant, request, ruleSets.get(getRuleSetId(grant) ?? ''));
  });
}
