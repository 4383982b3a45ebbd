import { formatTimestamp } from '../../platform/clock/clock.ts';
import type { EffectiveBinding } from '../access-index/manifest.ts';
import { parseObjectPath } from '../access-index/snapshot-shard.ts';
import { type BoundSubject, type IdentityMapping, mapSubject } from '../clusters/identity-mapping.ts';
import type { LiveGrant } from '../grants/schema.ts';
import { CLUSTER_WIDE } from '../rbac/scope.ts';
import type { BoundAccess } from './schema.ts';

/** It sorts after the name of every issuer. */
const NO_ISSUER_SORT_KEY = '~';

/** Lists each subject once for each issuer whose tokens can name it or, if none can, as the binding names it. */
export function listBindingAccess({ source, binding }: EffectiveBinding, mappings: IdentityMapping[]): BoundAccess[] {
  const role = parseObjectPath(binding.rolePath);
  const bindingFields = {
    via: 'direct',
    namespace: binding.namespace,
    binding: binding.name,
    bindingKind: binding.namespace === CLUSTER_WIDE ? 'ClusterRoleBinding' : 'RoleBinding',
    role: `${role.namespace === CLUSTER_WIDE ? 'ClusterRole' : 'Role'}/${role.name}`,
    source: source || undefined,
  } as const;
  return removeDuplicates(binding.subjects).flatMap((boundSubject) => {
    const subjects = mappings.flatMap((mapping) => mapSubject(mapping, boundSubject) ?? []);
    if (subjects.length === 0) return { issuer: '', ...boundSubject, ...bindingFields };
    return subjects.map((subject) => ({ ...subject, ...bindingFields }));
  });
}

function removeDuplicates(subjects: BoundSubject[]): BoundSubject[] {
  if (subjects.length <= 1) return subjects;
  return [...new Map(subjects.map((subject) => [`${subject.kind} ${subject.name}`, subject])).values()];
}

export function toGrantAccess({ subject, namespace, name, tier, expiresAt }: LiveGrant): BoundAccess {
  return {
    ...subject,
    via: 'proxy',
    namespace,
    binding: name,
    bindingKind: 'Grant',
    role: tier,
    expiresAt: expiresAt === undefined ? undefined : formatTimestamp(expiresAt),
  };
}

/** Whether the reconciler created the binding. Only a grant gives its group, so results list the grants instead. */
export function isTierBinding({ name, binding }: BoundAccess): boolean {
  return name.startsWith('fleetgate:tier:') && binding.startsWith('fleetgate-');
}

/** Sorts the subjects of issuers before the cluster's own accounts, and a subject's widest scope first. */
export function sortAccess(accessList: BoundAccess[]): BoundAccess[] {
  const entries = accessList.map((access) => {
    const { issuer, kind, name, namespace, binding, via, source } = access;
    return { access, sortKey: [issuer || NO_ISSUER_SORT_KEY, kind, name, namespace, binding, via, source].join('\0') };
  });
  return entries.sort((a, b) => (a.sortKey < b.sortKey ? -1 : 1)).map(({ access }) => access);
}
