import pMap from 'p-map';
import type { SecretAccessQuery, SecretAccessResult } from '../../shared/domain/federation/access-check-schema.ts';
import type { FederationAuthorization } from '../../shared/domain/federation/authorization-schema.ts';
import { TICKET_HEADER } from '../../shared/domain/federation/protocol.ts';
import type { FederationServer } from '../../shared/domain/federation/server-schema.ts';
import type { Resource } from '../../shared/domain/resources/kind.ts';
import type { ResourceResponse } from '../../shared/domain/resources/results.ts';
import type { AnySecretStore, ValidationStatus } from '../../shared/domain/secret-stores/schema.ts';
import { getErrorMessage } from '../../shared/platform/errors/fleetgate-error.ts';
import type { HubConnection } from './connection.ts';
import { createResourceMethods } from './resources.ts';

export type { SecretAccessQuery, SecretAccessResult };

export interface StoreCheck {
  store: string;
  /** The error message. It is absent if the broker reached the store and logged in. */
  problem?: string;
}

const CHECK_CONCURRENCY = 8;

export function createFederationMethods(connection: HubConnection) {
  const { callRoute } = connection;

  async function listResources<R extends Resource>(plural: string): Promise<ResourceResponse<R, ValidationStatus>[]> {
    return (await createResourceMethods(connection).list(plural)) as ResourceResponse<R, ValidationStatus>[];
  }

  const listFederationServers = () => listResources<FederationServer>('federationservers');

  async function listExposedStoreNames(): Promise<string[]> {
    const servers = await listFederationServers();
    return servers.flatMap(({ spec }) => spec.exposedStores ?? []).map(({ name }) => name);
  }

  async function checkStore(store: string, ticket: string): Promise<StoreCheck> {
    try {
      await callRoute('POST /secretstore/:store/check', {
        params: { store },
        anonymous: true,
        headers: { [TICKET_HEADER]: ticket },
      });
      return { store };
    } catch (error) {
      return { store, problem: getErrorMessage(error) };
    }
  }

  return {
    federationServers: listFederationServers,
    federationAuthorizations: () => listResources<FederationAuthorization>('federationauthorizations'),

    /** Lists the ClusterSecretStores and the SecretStores. */
    async secretStores() {
      const storesByKind = await Promise.all(
        ['clustersecretstores', 'secretstores'].map(listResources<AnySecretStore>),
      );
      return storesByKind.flat();
    },

    storeCredentials: async () => (await callRoute('GET /api/store-credentials')).items,
    setStoreCredential: (name: string, key: string, value: string) =>
      callRoute('PUT /api/store-credentials/:name/:key', { params: { name, key }, body: { value } }),
    deleteStoreCredential: (name: string, key: string) =>
      callRoute('DELETE /api/store-credentials/:name/:key', { params: { name, key } }),

    /** Returns whether an identity may read a key, and by which rule. It reads no secret. */
    checkSecretAccess: (query: SecretAccessQuery) => callRoute('POST /api/federation/check', { body: query }),

    checkStore,

    /**
     * Makes the broker connect and log in to the exposed stores in `names`, which defaults to all of them. It reads no
     * secret, and requires an admin. Pass a client of the broker as `broker` if its address differs from the hub's.
     */
    async checkStores(names?: string[], broker = { checkStore }): Promise<StoreCheck[]> {
      const storeNames = names ?? (await listExposedStoreNames());
      if (storeNames.length === 0) return [];
      const { ticket } = await callRoute('POST /api/federation/tickets');
      return pMap(storeNames, (store) => broker.checkStore(store, ticket), { concurrency: CHECK_CONCURRENCY });
    },
  };
}
