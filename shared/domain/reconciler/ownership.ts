/** Decides from labels which Fleetgate instance owns a cluster or an object. */
import { INSTANCE_LABEL, KIND_LABEL, MANAGED_BY_LABEL, PROXY_ACCOUNT } from '../clusters/managed-objects.ts';
import { BASE_ROLE_NAMES, BOUND_ROLE_NAMES } from '../grants/tier-roles.ts';
import type { ManagedObject, ManagedRole } from './rbac-client.ts';

const MANAGED_NAMES = new Set([...BOUND_ROLE_NAMES, ...BASE_ROLE_NAMES]);

/** Returns the id of the instance that owns the cluster. The bootstrap records it as a label on the proxy's role. */
export function getClusterOwner(roles: ManagedRole[]): string | undefined {
  const proxyRole = roles.find(({ metadata }) => metadata.name === PROXY_ACCOUNT);
  return proxyRole && getInstanceId(proxyRole);
}

/** An instance may delete only an object that has both its labels and one of the names that the reconciler writes. */
export function isOwnedByInstance(object: ManagedObject, instanceId: string): boolean {
  const { name, labels } = object.metadata;
  const kindLabel = labels?.[KIND_LABEL];
  const isReconciled = kindLabel === 'tier' || kindLabel === 'binding';
  return isReconciled && MANAGED_NAMES.has(name) && getInstanceId(object) === instanceId;
}

function getInstanceId({ metadata: { labels } }: ManagedObject): string | undefined {
  return labels?.[MANAGED_BY_LABEL] === 'fleetgate' ? labels[INSTANCE_LABEL] : undefined;
}
