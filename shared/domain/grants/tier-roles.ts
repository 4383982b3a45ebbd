import type { Rule } from '../rbac/rules.ts';
import { CLUSTER_WIDE } from '../rbac/scope.ts';
import { ADMIN_RULES, buildRules, READ_VERBS, VIEW_RULES, WRITE_VERBS } from './stock-rules.ts';
import type { Tier, TierScope } from './tiers.ts';

/** Viewer at `*` has a role of its own, so that a review never reports access to nodes for a namespace's viewer. */
export type TierRole = Tier | 'cluster-viewer';

const STOCK_ROLE_RULES = { view: VIEW_RULES, admin: ADMIN_RULES };

interface RoleDefinition {
  rules: Rule[];
  /** The other tier roles that this role includes, with every rule that is aggregated to them. */
  includes?: TierRole[];
  /** The built-in Kubernetes role that this role includes. */
  stockRole?: keyof typeof STOCK_ROLE_RULES;
}

export const TIER_ROLE_DEFINITIONS: Record<TierRole, RoleDefinition> = {
  viewer: { stockRole: 'view', rules: [] },
  'cluster-viewer': {
    stockRole: 'view',
    includes: ['viewer'],
    rules: buildRules(READ_VERBS, {
      '': 'nodes persistentvolumes',
      'apiextensions.k8s.io': 'customresourcedefinitions',
      'apiregistration.k8s.io': 'apiservices',
      'metrics.k8s.io': 'nodes',
      'networking.k8s.io': 'ingressclasses',
      'node.k8s.io': 'runtimeclasses',
      'scheduling.k8s.io': 'priorityclasses',
      'storage.k8s.io': 'csidrivers csinodes storageclasses volumeattachments',
    }),
  },
  developer: {
    stockRole: 'view',
    includes: ['viewer'],
    rules: [
      ...buildRules(WRITE_VERBS, {
        '': 'configmaps pods replicationcontrollers replicationcontrollers/scale services',
        apps: 'daemonsets deployments deployments/scale replicasets replicasets/scale statefulsets statefulsets/scale',
        autoscaling: 'horizontalpodautoscalers',
        batch: 'cronjobs jobs',
        'networking.k8s.io': 'ingresses',
        policy: 'poddisruptionbudgets',
      }),
      ...buildRules(['create'], { '': 'pods/eviction' }),
    ],
  },
  debugger: {
    rules: [
      // kubectl reads a pod before it connects to it, and follows its log when it cannot attach.
      ...buildRules(READ_VERBS, { '': 'pods pods/log' }),
      // A WebSocket opens with GET, and SPDY with POST.
      ...buildRules(['create', 'get'], { '': 'pods/attach pods/exec pods/portforward' }),
      ...buildRules(['patch', 'update'], { '': 'pods/ephemeralcontainers' }),
    ],
  },
  'secrets-reader': { rules: buildRules(READ_VERBS, { '': 'secrets' }) },
  admin: { stockRole: 'admin', includes: ['viewer', 'developer'], rules: [] },
  'cluster-admin': { rules: buildRules(['*'], { '*': '*' }) },
};

export const TIER_ROLES = Object.keys(TIER_ROLE_DEFINITIONS) as TierRole[];

/** The tier roles for which Fleetgate defines rules, and which therefore have a base role. */
export const ROLES_WITH_BASE = TIER_ROLES.filter((role) => TIER_ROLE_DEFINITIONS[role].rules.length > 0);

export function getTierRole({ tier, namespace }: TierScope): TierRole {
  return tier === 'viewer' && namespace === CLUSTER_WIDE ? 'cluster-viewer' : tier;
}

/** Returns the name of the ClusterRole that is bound. Each of its bindings has the same name. */
export function getRoleName(role: TierRole): string {
  return `fleetgate-${role}`;
}

/** An aggregated role has no rules of its own, so Fleetgate's rules are in a base role that it selects. */
export function getBaseRoleName(role: TierRole): string {
  return `fleetgate-${role}-base`;
}

export const BOUND_ROLE_NAMES = TIER_ROLES.map(getRoleName);
export const BASE_ROLE_NAMES = ROLES_WITH_BASE.map(getBaseRoleName);

/** A ClusterRole that has this label with the value "true" adds its rules to the tier. */
export function getAggregationLabel(role: TierRole): string {
  return `fleetgate.dev/aggregate-to-${role}`;
}

function listBuiltInRules(role: TierRole): Rule[] {
  const { stockRole, includes = [] } = TIER_ROLE_DEFINITIONS[role];
  const stockRules = stockRole ? STOCK_ROLE_RULES[stockRole] : [];
  const tierRules = [role, ...includes].flatMap((includedRole) => TIER_ROLE_DEFINITIONS[includedRole].rules);
  return [...stockRules, ...tierRules];
}

/** The rules of each role on a cluster where no other ClusterRole extends it. */
export const BUILT_IN_RULES = Object.fromEntries(TIER_ROLES.map((role) => [role, listBuiltInRules(role)])) as Record<
  TierRole,
  Rule[]
>;
