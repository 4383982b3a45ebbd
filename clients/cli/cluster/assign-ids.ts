import type { ClusterResponse } from '../../../shared/api/clusters.ts';
import type { KubeContext } from '../../kube-context/kube-context.ts';
import { listClusterAddresses, normalizeAddress } from './addresses.ts';
import { deriveClusterIds } from './context-names.ts';

type ContextGroup = [KubeContext, ...KubeContext[]];

/** A cluster to register, with all the contexts that point to it. */
export interface ClusterCandidate {
  clusterId: string;
  contexts: ContextGroup;
  existingCluster?: ClusterResponse;
}

/**
 * Groups `contexts` by cluster and assigns an id to each group.
 * A cluster that is registered with the same address retains its id, and no cluster gets the id of another.
 */
export function assignClusterIds(contexts: KubeContext[], registeredClusters: ClusterResponse[]): ClusterCandidate[] {
  const clusterById = new Map(registeredClusters.map((cluster) => [cluster.metadata.name, cluster]));
  const groups = groupContexts(contexts, registeredClusters);

  const requestCountById = new Map<string, number>();
  for (const [groupKey, group] of groups) {
    if (clusterById.has(groupKey)) continue;
    const { preferredId } = deriveClusterIds(group[0]);
    requestCountById.set(preferredId, (requestCountById.get(preferredId) ?? 0) + 1);
  }

  function selectNewId(context: KubeContext): string {
    const { preferredId, uniqueId } = deriveClusterIds(context);
    // A Cluster that was applied without an address does not occupy its id: the context of that name completes it.
    const isOccupied = listClusterAddresses(clusterById.get(preferredId)?.spec ?? {}).length > 0;
    const isContested = requestCountById.get(preferredId) !== 1;
    return isOccupied || isContested ? uniqueId : preferredId;
  }

  return [...groups].map(([groupKey, group]) => {
    const clusterId = clusterById.has(groupKey) ? groupKey : selectNewId(group[0]);
    return { clusterId, contexts: group, existingCluster: clusterById.get(clusterId) };
  });
}

/** The key of a group is the id of its registered cluster, or its server address if it has none. */
function groupContexts(contexts: KubeContext[], registeredClusters: ClusterResponse[]): Map<string, ContextGroup> {
  const idByAddress = new Map<string, string>();
  for (const { metadata, spec } of registeredClusters) {
    for (const address of listClusterAddresses(spec)) idByAddress.set(address, metadata.name);
  }

  const groups = new Map<string, ContextGroup>();
  for (const context of contexts) {
    const address = normalizeAddress(context.server);
    const groupKey = idByAddress.get(address) ?? address;
    const group = groups.get(groupKey);
    if (group) group.push(context);
    else groups.set(groupKey, [context]);
  }
  return groups;
}
