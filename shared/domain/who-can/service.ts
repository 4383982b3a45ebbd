import type { TableCache } from '../../platform/cache/table-cache.ts';
import type { Table } from '../../platform/table/table.ts';
import { createFleetReader } from '../access-index/fleet-reader.ts';
import { createRuleSetRepository } from '../access-index/rule-set-repository.ts';
import { toPublicCredential } from '../accounts/credential.ts';
import { getDisabledAccount, listAllCredentials } from '../accounts/repository.ts';
import { clusterKind } from '../clusters/kind.ts';
import { HUB_ISSUER } from '../identity/caller.ts';
import { issuerKind } from '../identity/kind.ts';
import { type RoleSubjects, resolveRole } from '../identity/roles.ts';
import type { Registry } from '../resources/registry.ts';
import { buildFleetPage } from './fleet-page.ts';
import type { FleetPage, HubAccount, SubjectAccessPage, SubjectAccessQuery, WhoCanQuery } from './schema.ts';
import { createSubjectAccessSearch, createWhoCanSearch } from './searches.ts';

interface WhoCanDependencies extends RoleSubjects {
  table: Table;
  cache: TableCache;
  registry: Registry;
}

/** The service caches snapshot shards and rule sets, so create it once for a process. */
export function createWhoCanService(dependencies: WhoCanDependencies) {
  const { table, cache, registry } = dependencies;
  const fleet = createFleetReader(table);
  const ruleSets = createRuleSetRepository(table);

  /** A mistyped cluster or issuer must be an error, and not an empty result. */
  async function requireNamedResources({ clusterName, issuer }: WhoCanQuery | SubjectAccessQuery): Promise<void> {
    if (clusterName) await registry.requireResource(clusterKind, clusterName);
    if (issuer && issuer !== HUB_ISSUER) await registry.requireResource(issuerKind, issuer);
  }

  async function getHubAccount({ issuer, user, groups = [] }: SubjectAccessQuery): Promise<HubAccount> {
    const [disabled, allCredentials] = await Promise.all([
      getDisabledAccount(table.reader, { issuer, user }),
      listAllCredentials(table.reader),
    ]);
    const credentials = allCredentials
      .filter((credential) => credential.issuer === issuer && credential.user === user)
      .filter(({ expiresAt }) => Date.parse(expiresAt) > table.clock.now())
      .map(toPublicCredential);
    return { role: resolveRole(dependencies, { issuer, username: user, groups }), disabled, credentials };
  }

  return {
    async findSubjects(query: WhoCanQuery): Promise<FleetPage> {
      await requireNamedResources(query);
      return buildFleetPage(fleet, query, createWhoCanSearch({ table, cache, ruleSets }, query));
    },

    async findSubjectAccess(query: SubjectAccessQuery): Promise<SubjectAccessPage> {
      await requireNamedResources(query);
      const page = await buildFleetPage(fleet, query, await createSubjectAccessSearch({ table, cache }, query));
      return { account: await getHubAccount(query), ...page };
    },
  };
}
