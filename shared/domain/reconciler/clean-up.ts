import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import { buildProxyRole, NO_IDENTITIES } from '../clusters/managed-objects.ts';
import type { KubernetesApi } from '../kubernetes/api.ts';
import { applyObjects, deleteObjects } from './converge.ts';
import { getClusterOwner, isOwnedByInstance } from './ownership.ts';
import { createRbacClient, type ManagedObject, type ManagedRole } from './rbac-client.ts';

/**
 * Deletes this instance's bindings and tier roles from a cluster, and removes every identity that its proxy may
 * impersonate. The bootstrap's objects remain, and so does every object that another instance has adopted.
 * Returns the number of deleted objects of each kind.
 */
export async function cleanUpCluster(api: KubernetesApi, instanceId: string) {
  const client = createRbacClient(api);
  const [roles, bindings] = await Promise.all([client.listRoles(), client.listBindings()]);
  const ownedObjects = [...bindings, ...roles].filter((object) => isOwnedByInstance(object, instanceId));
  const baseRoles = ownedObjects.filter(isBaseRole);
  const otherObjects = ownedObjects.filter((object) => !isBaseRole(object));

  const proxyRoles = getClusterOwner(roles) === instanceId ? [buildProxyRole(instanceId, NO_IDENTITIES)] : [];
  const proxyRoleErrors = await applyObjects<ManagedRole>(client, proxyRoles, roles);
  const deleteErrors = await deleteObjects(client, otherObjects);
  // Base roles are deleted last. The aggregation controller rewrites a role that loses one, which could recreate it.
  const baseRoleErrors = await deleteObjects(client, baseRoles);

  const errors = [...proxyRoleErrors.values(), ...deleteErrors.values(), ...baseRoleErrors.values()];
  if (errors.length > 0) {
    throw new FleetgateError('UpstreamFailed', `${errors.length} objects are left; the first: ${errors[0]}`);
  }
  const countObjects = (kind: ManagedObject['kind']) => ownedObjects.filter((object) => object.kind === kind).length;
  return {
    ClusterRole: countObjects('ClusterRole'),
    ClusterRoleBinding: countObjects('ClusterRoleBinding'),
    RoleBinding: countObjects('RoleBinding'),
  };
}

function isBaseRole(object: ManagedObject): boolean {
  return object.kind === 'ClusterRole' && !object.aggregationRule;
}
