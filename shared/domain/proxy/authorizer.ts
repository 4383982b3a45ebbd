import type { CachedReader } from '../../platform/cache/table-cache.ts';
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import { getCluster } from '../clusters/repository.ts';
import { appliesToCluster } from '../grants/grant-entry.ts';
import {
  formatImpersonatedUser,
  formatPrincipalUid,
  formatTierGroup,
  GROUP_MEMBER_USER,
} from '../grants/impersonation.ts';
import { listLiveGrants } from '../grants/live-grants.ts';
import type { LiveGrant } from '../grants/schema.ts';
import type { Caller } from '../identity/caller.ts';
import type { ProxyDependencies } from './dependencies.ts';
import { createUpstreamCache, type Upstream } from './upstream.ts';

const MAX_CACHE_BYTES = 32 * 2 ** 20;

/** The identity that the cluster sees. Its groups come from grants, and never from the caller's token. */
interface ImpersonatedIdentity {
  user: string;
  uid: string;
  groups: string[];
}

/** The identity and the upstream that a caller's live grants give on one cluster. */
export interface ImpersonationContext {
  clusterUid: string;
  identity: ImpersonatedIdentity;
  /** The latest time at which one of the grants was created or changed. */
  grantsChangedAt: number;
  upstream: Upstream;
}

/** Throws `Forbidden` unless `caller` has a live grant on the cluster. */
export type AuthorizeCaller = (caller: Caller, clusterName: string) => Promise<ImpersonationContext>;

/** A result is cached until one of the items that it was read from changes, or one of its grants expires. */
export function createAuthorizer(dependencies: ProxyDependencies): AuthorizeCaller {
  const { getUpstream } = createUpstreamCache(dependencies);
  const memoizeContext = dependencies.cache.createMemo<ImpersonationContext>({
    maxBytes: MAX_CACHE_BYTES,
    estimateBytes: ({ identity }) => 500 + identity.groups.length * 100,
  });
  // Requests with the same token share one Caller object, so a cache key can have its id in place of all its groups.
  const callerIds = new WeakMap<Caller, number>();
  let lastCallerId = 0;

  async function loadContext(reader: CachedReader, caller: Caller, clusterName: string): Promise<ImpersonationContext> {
    const [liveGrants, cluster] = await Promise.all([listLiveGrants(reader, caller), getCluster(reader, clusterName)]);
    const grants = liveGrants.filter((grant) => appliesToCluster(grant, cluster));
    if (!cluster || grants.length === 0) throw createNoGrantError(caller, clusterName);
    return {
      clusterUid: cluster.metadata.uid,
      identity: buildIdentity(caller, grants),
      grantsChangedAt: Math.max(...grants.map((grant) => grant.changedAt)),
      upstream: await getUpstream(reader, cluster),
    };
  }

  return (caller, clusterName) => {
    if (!callerIds.has(caller)) callerIds.set(caller, ++lastCallerId);
    return memoizeContext(`${callerIds.get(caller)}/${clusterName}`, (reader) =>
      loadContext(reader, caller, clusterName),
    );
  };
}

/** Throws unless a request that started with `initial` may continue: `current` must have its cluster and its groups. */
export function assertGrantsRetained(initial: ImpersonationContext, current: ImpersonationContext): void {
  const hasAllGroups = initial.identity.groups.every((group) => current.identity.groups.includes(group));
  if (current.clusterUid === initial.clusterUid && hasAllGroups) return;
  throw new FleetgateError('Forbidden', 'a grant that this request ran under has ended', { reason: 'grant-ended' });
}

function buildIdentity({ issuer, username }: Caller, grants: LiveGrant[]): ImpersonatedIdentity {
  // The cluster's RBAC must list each user that the proxy may impersonate, and a group's members are unknown. Callers
  // with only group grants therefore share GROUP_MEMBER_USER, and `uid` identifies them.
  const hasUserGrant = grants.some(({ subject }) => subject.kind === 'User');
  return {
    user: hasUserGrant ? formatImpersonatedUser(issuer, username) : GROUP_MEMBER_USER,
    uid: formatPrincipalUid(issuer, username),
    groups: [...new Set(grants.map(formatTierGroup))].sort(),
  };
}

/** A cluster that does not exist gets the same error, so that nobody can enumerate the fleet by trying names. */
function createNoGrantError({ issuer, username, onlyCluster }: Caller, clusterName: string): FleetgateError {
  const message =
    onlyCluster && onlyCluster !== clusterName
      ? `this credential is valid for cluster ${onlyCluster} only`
      : `${username} of issuer ${issuer} has no live grant on cluster ${clusterName}`;
  return new FleetgateError('Forbidden', message, { reason: 'no-grant' });
}
