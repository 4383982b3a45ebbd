import type { Table } from '../../platform/table/table.ts';
import {
  formatServiceAccountUser,
  IMPERSONATE_MASTERS,
  PROXY_ACCOUNT,
  SYSTEM_NAMESPACE,
} from '../clusters/managed-objects.ts';
import type { StoredCluster } from '../clusters/storage.ts';
import type { KubernetesApi } from '../kubernetes/api.ts';
import { applyObjects, deleteObjects } from './converge.ts';
import { computeDesiredRbac, type DesiredRbac, type ReconcileInputs } from './desired-rbac.ts';
import { getClusterOwner, isOwnedByInstance } from './ownership.ts';
import {
  createRbacClient,
  formatObjectId,
  type ManagedBinding,
  type ManagedRole,
  type RbacClient,
} from './rbac-client.ts';
import { reportTiers, waitForAggregation } from './tier-report.ts';

const OVERPRIVILEGED_PROXY_MESSAGE = `ServiceAccount ${PROXY_ACCOUNT} can impersonate system:masters; remove the binding that lets it`;
const NOT_AGGREGATED_MESSAGE = "the tiers' roles have no rules yet; is the cluster's controller manager running?";

/**
 * Makes a cluster's RBAC match `inputs.grants`, and returns a message for each error that remains.
 * It reads everything before it writes anything, so a failed read deletes nothing.
 */
export async function reconcileRbac(
  { table, cluster, api }: { table: Table; cluster: StoredCluster; api: KubernetesApi },
  inputs: ReconcileInputs,
): Promise<string[]> {
  const { instanceId } = inputs;
  const client = createRbacClient(api);
  const [existingRoles, existingBindings] = await Promise.all([client.listRoles(), client.listBindings()]);
  const ownershipError = validateOwnership(existingRoles, instanceId);
  if (ownershipError) return [ownershipError];

  const desired = computeDesiredRbac(inputs);
  // The proxy's role is written first, because the proxy already sends the group of a new grant. Base roles precede
  // the roles that aggregate them, so that an aggregated role is complete as soon as it has any rules.
  const prerequisiteErrors = await applyObjects(client, [desired.proxyRole, ...desired.baseRoles], existingRoles);
  const roleErrors = await applyObjects(client, desired.boundRoles, existingRoles);
  const errorsByRoleName = new Map([...roleErrors].map(([role, message]) => [role.metadata.name, message]));
  const { unboundReasons, deleteErrors } = await reconcileBindings(client, {
    instanceId,
    desired,
    existingBindings,
    errorsByRoleName,
  });

  const appliedRoleNames = desired.boundRoles.filter((role) => !roleErrors.has(role)).map((role) => role.metadata.name);
  const aggregatedRoles = await waitForAggregation(client, table.clock, existingRoles, appliedRoleNames);
  if (aggregatedRoles) await reportTiers(table, cluster, aggregatedRoles, unboundReasons);

  const messages: string[] = [];
  if (await canProxyImpersonateMasters(api)) messages.push(OVERPRIVILEGED_PROXY_MESSAGE);
  if (!aggregatedRoles) messages.push(NOT_AGGREGATED_MESSAGE);
  const errorMaps = [prerequisiteErrors, roleErrors, deleteErrors, unboundReasons];
  const objectMessages = errorMaps.flatMap((errors) => [...errors.values()].sort());
  return [...messages, ...new Set(objectMessages)];
}

/** Only the instance that the bootstrap's label names may change a cluster. */
function validateOwnership(roles: ManagedRole[], instanceId: string): string | undefined {
  const owner = getClusterOwner(roles);
  if (owner === instanceId) return undefined;
  return owner
    ? `the cluster has moved to Fleetgate instance ${owner}; delete it here, or apply this hub's bootstrap again`
    : `ClusterRole ${PROXY_ACCOUNT} is missing or has lost its labels; apply the bootstrap again`;
}

interface BindingInputs {
  instanceId: string;
  desired: DesiredRbac;
  existingBindings: ManagedBinding[];
  /** The error message of each bound role whose write failed. */
  errorsByRoleName: Map<string, string>;
}

/** Deletes obsolete bindings and applies the desired ones. `unboundReasons` has each tier group that got no binding. */
async function reconcileBindings(client: RbacClient, inputs: BindingInputs) {
  const { instanceId, desired, existingBindings, errorsByRoleName } = inputs;
  // A role whose write failed may belong to someone else and have any rules, so nothing is bound to it.
  const safeBindings = [...desired.bindings.values()].filter(({ roleRef }) => !errorsByRoleName.has(roleRef.name));
  const safeBindingIds = new Set(safeBindings.map(formatObjectId));
  const obsoleteBindings = existingBindings.filter(
    (binding) => isOwnedByInstance(binding, instanceId) && !safeBindingIds.has(formatObjectId(binding)),
  );
  const deleteErrors = await deleteObjects(client, obsoleteBindings);
  const applyErrors = await applyObjects(client, safeBindings, existingBindings);

  const unboundReasons = new Map(desired.exclusionReasons);
  for (const [group, binding] of desired.bindings) {
    const reason = errorsByRoleName.get(binding.roleRef.name) ?? applyErrors.get(binding);
    if (reason) unboundReasons.set(group, reason);
  }
  return { unboundReasons, deleteErrors };
}

/** The proxy's own role never allows this, but a binding that someone else created can. */
async function canProxyImpersonateMasters(api: KubernetesApi): Promise<boolean> {
  const spec = {
    user: formatServiceAccountUser(PROXY_ACCOUNT),
    groups: ['system:authenticated', 'system:serviceaccounts', `system:serviceaccounts:${SYSTEM_NAMESPACE}`],
    resourceAttributes: IMPERSONATE_MASTERS,
  };
  const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
  const { status } = await api.request<{ status?: { allowed?: boolean } }>('POST', path, { spec });
  return status?.allowed === true;
}
