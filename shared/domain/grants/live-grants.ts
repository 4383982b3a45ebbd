import type { CachedReader } from '../../platform/cache/table-cache.ts';
import type { Reader } from '../../platform/table/reader.ts';
import { formatAccountName, toAccount } from '../accounts/account.ts';
import { findDisabledAccountNames, getDisabledAccountNames } from '../accounts/repository.ts';
import type { Account } from '../accounts/schema.ts';
import { getClusters } from '../clusters/repository.ts';
import type { Caller } from '../identity/caller.ts';
import { listGroupSubjects } from '../identity/subject.ts';
import { appliesToCluster, type GrantEntry, isLive } from './grant-entry.ts';
import { getAccountGrants, listClusterGrants, listGroupGrants } from './repository.ts';
import type { LiveGrant } from './schema.ts';

type Grantee = Pick<Caller, 'issuer' | 'username' | 'groups' | 'onlyCluster'>;

/** Lists the unexpired grants of a caller and of their groups. Reviews and the proxy both decide from this list. */
export async function listLiveGrants(reader: CachedReader, caller: Grantee): Promise<LiveGrant[]> {
  const { isDisabled, grants: userGrants, groupHashPrefixes } = await getAccountGrants(reader, toAccount(caller));
  if (isDisabled) return [];

  const groupGrants = await listGroupGrants(reader, listGroupSubjects(caller), groupHashPrefixes);
  const now = reader.clock.now();
  const liveGrants = [...userGrants, ...groupGrants].filter(
    (grant) => isLive(grant, now) && (!caller.onlyCluster || grant.cluster === caller.onlyCluster),
  );
  for (const { expiresAt } of liveGrants) if (expiresAt) reader.limitExpiry(expiresAt);
  return liveGrants;
}

/** Like `listLiveGrants`, without the grants whose cluster was deleted or accepts no grants. */
export async function listApplicableGrants(reader: CachedReader, caller: Grantee): Promise<LiveGrant[]> {
  const grants = await listLiveGrants(reader, caller);
  const clusterNames = grants.map(({ cluster }) => cluster);
  const clusters = await getClusters(reader, clusterNames);
  return grants.filter((grant, index) => appliesToCluster(grant, clusters[index]));
}

/** Lists everyone's unexpired grants on one cluster, without those of disabled accounts. */
export async function listLiveGrantsOnCluster(reader: Reader, clusterUid: string): Promise<LiveGrant[]> {
  const allGrants = await listClusterGrants(reader, clusterUid);
  const grants = allGrants.filter((grant) => isLive(grant, reader.clock.now()));
  const isBlocked = await loadDisabledCheck(reader, grants, findDisabledAccountNames);
  return grants.filter((grant) => !isBlocked(grant));
}

/** Returns a predicate for whether one of `grants` is to a user whose account is disabled. */
export async function loadDisabledCheck(
  reader: Reader,
  grants: GrantEntry[],
  loadDisabledNames = getDisabledAccountNames,
): Promise<(grant: GrantEntry) => boolean> {
  const isToUser = ({ subject }: GrantEntry) => subject.kind === 'User';
  const getAccount = ({ subject }: GrantEntry): Account => ({ issuer: subject.issuer, user: subject.name });
  const disabledNames = await loadDisabledNames(reader, grants.filter(isToUser).map(getAccount));
  return (grant) => isToUser(grant) && disabledNames.has(formatAccountName(getAccount(grant)));
}
