/** Converts the roles and bindings of one source to shards. A small change of the source changes few of them. */
import { crc32 } from 'node:zlib';
import { computeDigest } from '../../platform/hashing/digest.ts';
import type { BoundSubject } from '../clusters/identity-mapping.ts';
import type { RbacObject } from '../rbac/objects.ts';
import type { Rule } from '../rbac/rules.ts';
import { CLUSTER_WIDE } from '../rbac/scope.ts';
import { computeRuleSetId } from './rule-sets.ts';
import { buildObjectPath, type SnapshotBinding, type SnapshotShard } from './snapshot-shard.ts';
import { encodeShard } from './stored-format.ts';

const OBJECTS_PER_SHARD = 1500;

/** Both maps are by id. */
export interface Snapshot {
  shards: Map<string, SnapshotShard>;
  ruleSets: Map<string, Rule[]>;
}

type RoleObject = Extract<RbacObject, { kind: 'Role' | 'ClusterRole' }>;
type BindingObject = Exclude<RbacObject, RoleObject>;

export function createSnapshot(objects: RbacObject[]): Snapshot {
  // The count is a power of two, so that it seldom changes as a cluster grows.
  const shardCount = 2 ** Math.max(0, Math.ceil(Math.log2(objects.length / OBJECTS_PER_SHARD)));
  const shards = Array.from({ length: shardCount }, (): SnapshotShard => ({ roles: [], bindings: [] }));
  const ruleSets = new Map<string, Rule[]>();
  const objectsById = new Map(objects.map((object) => [`${object.kind}/${getPath(object)}`, object]));

  for (const objectId of [...objectsById.keys()].sort()) {
    const object = objectsById.get(objectId) as RbacObject;
    const shard = shards[crc32(objectId) % shardCount] as SnapshotShard;
    if ('roleRef' in object) {
      const binding = toSnapshotBinding(object);
      if (binding) shard.bindings.push(binding);
    } else {
      const rules = listResourceRules(object);
      const ruleSetId = rules.length > 0 ? computeRuleSetId(rules) : '';
      if (ruleSetId) ruleSets.set(ruleSetId, rules);
      shard.roles.push({ path: getPath(object), ruleSetId });
    }
  }
  return { shards: new Map(shards.map((shard) => [computeDigest(encodeShard(shard)), shard])), ruleSets };
}

function getNamespace({ metadata }: RbacObject): string {
  return 'namespace' in metadata ? metadata.namespace : CLUSTER_WIDE;
}

function getPath(object: RbacObject): string {
  return buildObjectPath(getNamespace(object), object.metadata.name);
}

/** Omits rules for non-resource URLs, such as those of the discovery roles, because they affect no review. */
function listResourceRules(role: RoleObject): Rule[] {
  const rules: Rule[] = [];
  for (const { verbs, apiGroups, resources, resourceNames } of role.rules ?? []) {
    if (!verbs?.length || !apiGroups?.length || !resources?.length) continue;
    rules.push({ verbs, apiGroups, resources, ...(resourceNames?.length && { resourceNames }) });
  }
  return rules;
}

/** Returns undefined for a binding that can give no access. */
function toSnapshotBinding(binding: BindingObject): SnapshotBinding | undefined {
  const { roleRef, metadata } = binding;
  const namespace = getNamespace(binding);
  if (roleRef.kind === 'Role' && namespace === CLUSTER_WIDE) return undefined;
  const subjects = listBoundSubjects(binding);
  if (subjects.length === 0) return undefined;
  const rolePath = buildObjectPath(roleRef.kind === 'Role' ? namespace : CLUSTER_WIDE, roleRef.name);
  return { namespace, name: metadata.name, rolePath, subjects };
}

function listBoundSubjects(binding: BindingObject): BoundSubject[] {
  const defaultNamespace = binding.kind === 'RoleBinding' ? binding.metadata.namespace : undefined;
  return (binding.subjects ?? []).flatMap(({ kind, name, namespace }): BoundSubject | [] => {
    if (kind === 'User' || kind === 'Group') return { kind, name };
    const accountNamespace = namespace || defaultNamespace;
    if (kind !== 'ServiceAccount' || !accountNamespace) return [];
    return { kind: 'User', name: `system:serviceaccount:${accountNamespace}:${name}` };
  });
}
