import { getCapabilities } from '../clusters/modes.ts';
import type { StoredCluster } from '../clusters/storage.ts';
import type { Subject } from '../identity/subject.ts';
import type { Grant, LiveGrant } from './schema.ts';
import type { StoredGrant } from './storage.ts';

/** A Grant as its index entries hold it. Unlike a LiveGrant, it may have expired. */
export type GrantEntry = LiveGrant;

export function toSubject({ issuer, user, group = '' }: Grant['spec']['subject']): Subject {
  return user === undefined ? { issuer, kind: 'Group', name: group } : { issuer, kind: 'User', name: user };
}

export function toGrantEntry({ metadata: { name }, spec, serverFields }: StoredGrant): GrantEntry {
  const { clusterUid = '', changedAt = 0 } = serverFields ?? {};
  const expiresAt = spec.expiresAt === undefined ? undefined : Date.parse(spec.expiresAt);
  return { ...spec, name, subject: toSubject(spec.subject), clusterUid, expiresAt, changedAt };
}

export function isLive({ expiresAt = Infinity }: GrantEntry, now: number): boolean {
  return expiresAt > now;
}

/** A grant counts only on the registration of the cluster that it was made for, and while that accepts grants. */
export function appliesToCluster(grant: GrantEntry, cluster: StoredCluster | undefined): boolean {
  return cluster?.metadata.uid === grant.clusterUid && getCapabilities(cluster.spec).acceptsGrants;
}
