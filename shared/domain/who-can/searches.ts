/** The two searches of the fleet: who may make a request, and which access one user has. */
import type { TableCache } from '../../platform/cache/table-cache.ts';
import type { Reader } from '../../platform/table/reader.ts';
import type { Table } from '../../platform/table/table.ts';
import type { IndexedCluster } from '../access-index/fleet-reader.ts';
import type { FleetSearch } from '../access-index/fleet-search.ts';
import { type EffectiveBinding, listEffectiveBindings } from '../access-index/manifest.ts';
import type { RuleSetRepository } from '../access-index/rule-set-repository.ts';
import { AUTHENTICATED_GROUP, createMapping, type IdentityMapping } from '../clusters/identity-mapping.ts';
import { getCapabilities } from '../clusters/modes.ts';
import type { StoredCluster } from '../clusters/storage.ts';
import { listLiveGrants, listLiveGrantsOnCluster } from '../grants/live-grants.ts';
import { filterGrantsAllowing } from '../grants/tier-state.ts';
import { getIssuers } from '../identity/repository.ts';
import type { Issuer } from '../identity/schema.ts';
import { CLUSTER_WIDE } from '../rbac/scope.ts';
import { isTierBinding, listBindingAccess, sortAccess, toGrantAccess } from './bound-access.ts';
import type { BoundAccess, SubjectAccessQuery, WhoCanQuery } from './schema.ts';

/** Every cluster binds this role to everyone. It only lets users ask who they are and what they may do. */
const BASIC_USER_ROLE = 'ClusterRole/system:basic-user';

interface SearchDependencies {
  table: Table;
  cache: TableCache;
  ruleSets: RuleSetRepository;
}

type IssuersByName = Map<string, Issuer | undefined>;

export function createWhoCanSearch(dependencies: SearchDependencies, query: WhoCanQuery): FleetSearch<BoundAccess> {
  const { table, cache, ruleSets } = dependencies;
  const { resourceAttributes: request, issuer } = query;
  /** Clusters share most rule sets, so each is evaluated once for a page. */
  const isAllowedByRuleSet = new Map<string, boolean>();

  function isInScope({ binding: { namespace } }: EffectiveBinding): boolean {
    return !request.namespace || namespace === CLUSTER_WIDE || namespace === request.namespace;
  }

  async function filterAllowingBindings(bindings: EffectiveBinding[]): Promise<EffectiveBinding[]> {
    const unknownIds = bindings.map(({ ruleSetId }) => ruleSetId).filter((id) => !isAllowedByRuleSet.has(id));
    if (unknownIds.length > 0) {
      const allowingIds = await ruleSets.filterAllowingIds(unknownIds, request);
      for (const id of unknownIds) isAllowedByRuleSet.set(id, allowingIds.has(id));
    }
    return bindings.filter(({ ruleSetId }) => isAllowedByRuleSet.get(ruleSetId));
  }

  async function listAccess({ cluster, sources, loadShards }: IndexedCluster, issuers: IssuersByName) {
    const bindings = await filterAllowingBindings(listEffectiveBindings(sources, await loadShards()).filter(isInScope));
    const mappings = buildMappings(cluster, issuers);
    const directAccess = bindings.flatMap((binding) => listBindingAccess(binding, mappings));
    if (!getCapabilities(cluster.spec).acceptsGrants) return directAccess;

    const liveGrants = await listLiveGrantsOnCluster(table.reader, cluster.metadata.uid);
    const grants = await filterGrantsAllowing(cache.createReader(), liveGrants, request);
    return [...directAccess.filter((access) => !isTierBinding(access)), ...grants.map(toGrantAccess)];
  }

  return async (batch) => {
    const issuers = await loadIssuers(table.reader, batch);
    return async (indexed) => {
      const accessList = await listAccess(indexed, issuers);
      return sortAccess(issuer ? accessList.filter((access) => access.issuer === issuer) : accessList);
    };
  };
}

export async function createSubjectAccessSearch(
  { table, cache }: Omit<SearchDependencies, 'ruleSets'>,
  { issuer, user, groups = [] }: SubjectAccessQuery,
): Promise<FleetSearch<BoundAccess>> {
  const allGroups = new Set([...groups, AUTHENTICATED_GROUP]);
  const grants = await listLiveGrants(cache.createReader(), { issuer, username: user, groups: [...allGroups] });

  function isUserAccess(access: BoundAccess): boolean {
    if (access.issuer !== issuer) return false;
    if (access.name === AUTHENTICATED_GROUP && access.role === BASIC_USER_ROLE) return false;
    return access.kind === 'User' ? access.name === user : allGroups.has(access.name);
  }

  async function listAccess({ cluster, sources, loadShards }: IndexedCluster, issuers: IssuersByName) {
    const mappings = buildMappings(cluster, issuers).filter((mapping) => mapping.issuer === issuer);
    const bindings = mappings.length > 0 ? listEffectiveBindings(sources, await loadShards()) : [];
    const directAccess = bindings.flatMap((binding) => listBindingAccess(binding, mappings).filter(isUserAccess));
    if (!getCapabilities(cluster.spec).acceptsGrants) return directAccess;

    const clusterGrants = grants.filter(({ clusterUid }) => clusterUid === cluster.metadata.uid);
    return [...directAccess, ...clusterGrants.map(toGrantAccess)];
  }

  return async (batch) => {
    const issuers = await loadIssuers(table.reader, batch);
    return async (indexed) => sortAccess(await listAccess(indexed, issuers));
  };
}

/** Loads the issuers that the identities of the clusters in `batch` name. */
async function loadIssuers(reader: Reader, batch: IndexedCluster[]): Promise<IssuersByName> {
  const identities = batch.flatMap(({ cluster }) => cluster.spec.identities ?? []);
  const names = [...new Set(identities.map(({ issuer }) => issuer))];
  const issuers = await getIssuers(reader, names);
  return new Map(names.map((name, index) => [name, issuers[index]]));
}

/** Uses the cluster's current identities, and not the manifest's. An issuer that does not exist has no mapping. */
function buildMappings({ metadata, spec }: StoredCluster, issuers: IssuersByName): IdentityMapping[] {
  return (spec.identities ?? []).flatMap((identity) => {
    const issuer = issuers.get(identity.issuer);
    return issuer ? createMapping(metadata.uid, identity, issuer.spec.type === 'kubernetes') : [];
  });
}
