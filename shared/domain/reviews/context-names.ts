export const CONTEXT_PREFIX = 'fleetgate-';

/**
 * Returns the names that `kubeconfig sync` gives to a cluster's main context and to its additional proxy context.
 * No `clusterName` contains a dot, so the names of two clusters never collide.
 */
export function buildContextNames(clusterName: string, prefix = CONTEXT_PREFIX) {
  return { main: `${prefix}${clusterName}`, proxy: `${prefix}${clusterName}.proxy` };
}
