/** Converts the index back to roles and bindings, from which a restore builds an index with the same results. */
import { formatTimestamp } from '../../platform/clock/clock.ts';
import type { Table } from '../../platform/table/table.ts';
import { createFleetReader, type IndexedCluster } from '../access-index/fleet-reader.ts';
import { type ClusterRows, searchFleet } from '../access-index/fleet-search.ts';
import { OWN_SOURCE } from '../access-index/manifest.ts';
import type { RuleSetRepository } from '../access-index/rule-set-repository.ts';
import {
  parseObjectPath,
  type SnapshotBinding,
  type SnapshotRole,
  type SnapshotShard,
} from '../access-index/snapshot-shard.ts';
import type { RbacObject } from '../rbac/objects.ts';
import type { Rule } from '../rbac/rules.ts';
import { CLUSTER_WIDE } from '../rbac/scope.ts';
import type { SnapshotPart } from './schema.ts';

interface SourceObject {
  source: string;
  object: RbacObject;
}

export async function readSnapshotPage(table: Table, ruleSets: RuleSetRepository, cursor: string) {
  const listRows = (indexed: IndexedCluster) => listSourceObjects(ruleSets, indexed);
  const options = { cursor, isSelected: () => true };
  const { results, nextCursor } = await searchFleet(createFleetReader(table), options, async () => listRows);
  return { items: results.flatMap(toSnapshotParts), nextCursor };
}

async function listSourceObjects(ruleSets: RuleSetRepository, indexed: IndexedCluster): Promise<SourceObject[]> {
  const shards = await indexed.loadShards();
  const ruleSetIds = [...shards.values()].flatMap(({ roles }) => roles.map(({ ruleSetId }) => ruleSetId));
  const rulesById = await ruleSets.requireRuleSets(ruleSetIds.filter((id) => id !== ''));

  return indexed.sources.flatMap(({ name, shardIds }) =>
    shardIds.flatMap((shardId) => {
      const { roles, bindings } = shards.get(shardId) as SnapshotShard;
      const objects = [...roles.map((role) => toRoleObject(role, rulesById)), ...bindings.map(toBindingObject)];
      return objects.map((object) => ({ source: name, object }));
    }),
  );
}

function toSnapshotParts({ indexed, rows }: ClusterRows<SourceObject>): SnapshotPart[] {
  const { cluster, state, sources } = indexed;
  return sources.map(({ name, takenAt }) => {
    // The index has the time at which a source last changed, and the state that of its latest snapshot.
    const latestTakenAt = name === OWN_SOURCE ? state.lastScanAt : state.sourceTimes?.get(name);
    return {
      cluster: cluster.metadata.name,
      uid: cluster.metadata.uid,
      ...(name === OWN_SOURCE ? { kubernetesVersion: state.kubernetesVersion } : { source: name }),
      takenAt: formatTimestamp(latestTakenAt ?? takenAt),
      objects: rows.filter(({ source }) => source === name).map(({ object }) => object),
    };
  });
}

function toRoleObject({ path, ruleSetId }: SnapshotRole, rulesById: Map<string, Rule[]>): RbacObject {
  const { namespace, name } = parseObjectPath(path);
  const rules = rulesById.get(ruleSetId);
  if (namespace === CLUSTER_WIDE) return { kind: 'ClusterRole', metadata: { name }, rules };
  return { kind: 'Role', metadata: { name, namespace }, rules };
}

function toBindingObject({ namespace, name, rolePath, subjects }: SnapshotBinding): RbacObject {
  const role = parseObjectPath(rolePath);
  const roleRef = { kind: role.namespace === CLUSTER_WIDE ? 'ClusterRole' : 'Role', name: role.name } as const;
  if (namespace === CLUSTER_WIDE) return { kind: 'ClusterRoleBinding', metadata: { name }, roleRef, subjects };
  return { kind: 'RoleBinding', metadata: { name, namespace }, roleRef, subjects };
}
