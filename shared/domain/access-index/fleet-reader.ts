import { LRUCache } from 'lru-cache';
import type { Table } from '../../platform/table/table.ts';
import { listClusters } from '../clusters/repository.ts';
import type { Cluster } from '../clusters/schema.ts';
import { type ClusterState, getCurrentState } from '../clusters/state.ts';
import { getClusterStates } from '../clusters/state-repository.ts';
import type { StoredCluster } from '../clusters/storage.ts';
import { type IndexSource, listShardIds } from './manifest.ts';
import { getIndexManifests, getSnapshotShards, requireSnapshotShards } from './manifest-repository.ts';
import type { SnapshotShard } from './snapshot-shard.ts';

const CLUSTERS_PER_BATCH = 200;
const MAX_CACHED_OBJECTS = 400_000;

/** A cluster, with what the index holds for this registration of it. */
export interface IndexedCluster {
  cluster: StoredCluster;
  state: ClusterState;
  sources: IndexSource[];
  /** Returns the shards of `sources` by id. They are loaded on demand, because those of one cluster can be large. */
  loadShards(): Promise<Map<string, SnapshotShard>>;
}

export interface ClusterFilter {
  namePrefix?: string;
  isSelected(cluster: Cluster): boolean;
}

export type FleetReader = ReturnType<typeof createFleetReader>;

/** Reads the stored RBAC of the fleet. */
export function createFleetReader(table: Table) {
  // A shard's id is a hash of its content, so a cached shard is never out of date.
  const shardCache = new LRUCache<string, SnapshotShard>({
    maxSize: MAX_CACHED_OBJECTS,
    sizeCalculation: ({ roles, bindings }) => roles.length + bindings.length + 1,
  });

  async function loadShards(cluster: string, shardIds: string[]): Promise<Map<string, SnapshotShard>> {
    const shards = new Map<string, SnapshotShard>();
    const missingIds: string[] = [];
    for (const id of shardIds) {
      const shard = shardCache.get(id);
      if (shard) shards.set(id, shard);
      else missingIds.push(id);
    }
    if (missingIds.length === 0) return shards;

    for (const [id, shard] of await requireSnapshotShards(table.reader, cluster, missingIds)) {
      shards.set(id, shard);
      shardCache.set(id, shard);
    }
    return shards;
  }

  /** Most clusters have one shard, so this reads the first shard of every cluster in one batch. */
  async function prefetchShards(batch: IndexedCluster[]): Promise<void> {
    const locations = batch.flatMap(({ cluster, sources }) => {
      const [shardId] = listShardIds(sources);
      return shardId && !shardCache.has(shardId) ? { cluster: cluster.metadata.name, shardId } : [];
    });
    const shards = await getSnapshotShards(table.reader, locations);
    for (const [index, { shardId }] of locations.entries()) shardCache.set(shardId, shards[index]);
  }

  async function loadBatch(clusters: StoredCluster[]): Promise<IndexedCluster[]> {
    const names = clusters.map(({ metadata }) => metadata.name);
    const [states, manifests] = await Promise.all([
      getClusterStates(table.reader, names),
      getIndexManifests(table.reader, names),
    ]);
    const batch = clusters.map((cluster, index): IndexedCluster => {
      const manifest = manifests[index];
      const sources = manifest?.uid === cluster.metadata.uid ? manifest.sources : [];
      return {
        cluster,
        state: getCurrentState(cluster, states[index]),
        sources,
        loadShards: () => loadShards(cluster.metadata.name, listShardIds(sources)),
      };
    });
    await prefetchShards(batch);
    return batch;
  }

  /** Yields the selected clusters whose names follow `after`, in the order of their names. */
  async function* readBatches(after: string, filter: ClusterFilter): AsyncGenerator<IndexedCluster[]> {
    let cursor: string | undefined = after;
    while (cursor !== undefined) {
      const range = { after: cursor, prefix: filter.namePrefix, limit: CLUSTERS_PER_BATCH };
      const clusters: StoredCluster[] = await listClusters(table, range);
      yield await loadBatch(clusters.filter(filter.isSelected));
      cursor = clusters[CLUSTERS_PER_BATCH - 1]?.metadata.name;
    }
  }

  return { clock: table.clock, readBatches };
}
