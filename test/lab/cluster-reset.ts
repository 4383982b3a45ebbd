/**
 * Returns a cluster to its initial state by writing to etcd. Unlike deletion through the API, that covers every kind of
 * object and waits for no finalizer. The API server follows the changes through its watches.
 */
import { truncateSync } from 'node:fs';
import { waitForAuthorizer } from './authorizer-sync.ts';
import type { ControlPlane } from './control-plane.ts';
import { deleteKey, putKey, readAllKeys } from './etcd-keys.ts';

/** The API server writes these keys by itself after it has become ready. */
const SERVER_MANAGED_KEYS = [
  /^leases\/kube-system\/apiserver-/,
  /^services\/specs\/default\/kubernetes$/,
  /^ipaddresses\/10\.96\.0\.1$/,
];

/** The API server unloads admission rules and CRDs in the background, and does not report when it has finished. */
const IRREVERSIBLE_KEYS = /^(validating|mutating|apiextensions)/;

/** The value of each etcd key that a test may change. */
export type ClusterState = Map<string, string>;

export async function readClusterState(controlPlane: ControlPlane): Promise<ClusterState> {
  const entries = [...(await readAllKeys(controlPlane.storage))];
  return new Map(entries.filter(([key]) => !SERVER_MANAGED_KEYS.some((pattern) => pattern.test(key))));
}

/**
 * Restores `initialState` and empties the audit log. Returns false if the cluster cannot be reused. The controller
 * manager must be stopped, because it would create deleted objects again.
 */
export async function resetCluster(controlPlane: ControlPlane, initialState: ClusterState): Promise<boolean> {
  const currentState = await readClusterState(controlPlane);
  const addedKeys = [...currentState.keys()].filter((key) => !initialState.has(key));
  if (addedKeys.some((key) => IRREVERSIBLE_KEYS.test(key))) return false;

  for (const key of addedKeys) await deleteKey(controlPlane.storage, key);
  for (const [key, value] of initialState) {
    if (currentState.get(key) !== value) await putKey(controlPlane.storage, key, value);
  }
  await waitForAuthorizer(controlPlane.api);
  truncateSync(controlPlane.connection.auditLogFile);
  return true;
}
