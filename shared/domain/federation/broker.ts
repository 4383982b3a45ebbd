/**
 * A secret fetch enters at functions/broker/app.ts, which calls `serveSecret`. That authenticates the token, authorizes
 * the key (decision.ts), and reads the secret from its store (read-secret.ts).
 *
 * A FederationServer has one entry for each store name that workloads may request, and the entry refers to a
 * SecretStore manifest. A policy is a FederationAuthorization: which workloads may read which keys of which stores.
 */
import type { TableCache } from '../../platform/cache/table-cache.ts';
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import type { RequestContext } from '../../platform/http/request-context.ts';
import type { Reader } from '../../platform/table/reader.ts';
import { createUnauthorizedError } from '../identity/caller.ts';
import { createVerifier } from '../identity/verifier.ts';
import {
  createStoreClientPool,
  type GetStoreClient,
  type StoreClientPoolDependencies,
} from '../secret-stores/client-pool.ts';
import { assertCanonicalKey } from '../secret-stores/secret-key.ts';
import { DENIAL_MESSAGES, decideSecretAccess } from './decision.ts';
import { findCandidatePolicies } from './policy-repository.ts';
import type { RemoteRef, SecretResponse } from './protocol.ts';
import { readSecret } from './read-secret.ts';
import { getDefaultNamespace, type ResolvedStore } from './server-entries.ts';
import { resolveStore } from './server-repository.ts';
import { findTicketOwner } from './ticket-repository.ts';

export interface BrokerDependencies extends StoreClientPoolDependencies {
  /** The cache must follow the `federation` feed. */
  cache: TableCache;
}

interface SecretRequest extends RemoteRef {
  /** The store's name in the request path. */
  store: string;
  /** The token alone identifies the caller. */
  token: string;
  /** Whether the TLS layer has verified a client certificate against the hub's client CA. */
  hasClientCertificate(): boolean;
}

interface StoreWithClient extends ResolvedStore {
  /** `getClient` is absent if the SecretStore that the entry refers to does not exist. */
  getClient?: GetStoreClient;
}

const MAX_STORE_MEMO_BYTES = 16 * 2 ** 20;
const ESTIMATED_STORE_BYTES = 8192;

export function createBroker(dependencies: BrokerDependencies) {
  const { cache, outbound } = dependencies;
  const authenticateCaller = createVerifier({
    cache,
    outbound,
    trustDomain: 'federation',
    audienceField: 'audiences',
  });
  const clientPool = createStoreClientPool(dependencies);
  const memoizeStore = cache.createMemo<StoreWithClient | undefined>({
    maxBytes: MAX_STORE_MEMO_BYTES,
    estimateBytes: () => ESTIMATED_STORE_BYTES,
  });

  async function loadStoreWithClient(reader: Reader, name: string): Promise<StoreWithClient | undefined> {
    const resolvedStore = await resolveStore(reader, name);
    if (!resolvedStore?.manifest) return resolvedStore;
    const { entry, manifest } = resolvedStore;
    const getClient = await clientPool.prepareClient(reader, manifest.spec.provider, getDefaultNamespace(entry));
    return { entry, manifest, getClient };
  }

  const getStoreWithClient = (name: string) => memoizeStore(name, (reader) => loadStoreWithClient(reader, name));

  async function serveSecret(request: SecretRequest, context: RequestContext): Promise<SecretResponse> {
    const { store, key, token } = request;
    const { issuer, issuerLabels, username, claims = {} } = await authenticateCaller({ token });
    context.caller = { issuer, username };
    assertCanonicalKey(key);

    const workload = { issuer, issuerLabels, claims };
    const [policies, storeWithClient] = await Promise.all([
      findCandidatePolicies(cache.createReader(), workload),
      getStoreWithClient(store),
    ]);
    const decision = decideSecretAccess({ workload, store, key }, policies, storeWithClient);
    // The decision already denies a store without a client. The second condition only narrows the type.
    if (!decision.allowed || !storeWithClient?.getClient) {
      // Every cause has the same `reason` and message, so that a caller cannot learn which stores exist.
      throw new FleetgateError('Forbidden', `no policy lets ${username} of ${issuer} read that key`, {
        auditReason: decision.allowed ? undefined : decision.reason,
      });
    }
    context.addAuditFields({ reference: `federationauthorizations/${decision.policy}` });
    if (storeWithClient.entry.requireClientCertificate && !request.hasClientCertificate()) {
      const message = `store ${store} requires a client certificate from the hub's client CA`;
      throw new FleetgateError('Forbidden', message, { reason: 'client-certificate-required' });
    }
    return readSecret(await storeWithClient.getClient(), request);
  }

  /** Tests a store's connection and login, and reads no secret. `ticket` is a short-lived token from the admin API. */
  async function checkStore(store: string, ticket: string, context: RequestContext): Promise<void> {
    const admin = await findTicketOwner(cache.table, ticket);
    if (!admin) throw createUnauthorizedError('invalid-ticket', 'the ticket is not valid');
    context.caller = admin;
    const storeWithClient = await getStoreWithClient(store);
    if (!storeWithClient) throw new FleetgateError('Invalid', DENIAL_MESSAGES['unknown-store']);
    if (!storeWithClient.getClient) throw new FleetgateError('Invalid', DENIAL_MESSAGES['dangling-store']);
    const client = await storeWithClient.getClient();
    await client.checkConnection();
  }

  return { serveSecret, checkStore };
}
