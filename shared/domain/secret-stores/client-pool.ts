import { LRUCache } from 'lru-cache';
import type { Clock } from '../../platform/clock/clock.ts';
import type { Decryptor } from '../../platform/encryption/encryption.ts';
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import { computeDigest } from '../../platform/hashing/digest.ts';
import type { Outbound } from '../../platform/outbound/outbound.ts';
import type { Reader } from '../../platform/table/reader.ts';
import {
  buildStoreEncryptionContext,
  type EncryptedStoreCredential,
  getStoreCredentialId,
  listSecretRefs,
  validateStoreCredential,
} from './credentials.ts';
import { resolveProvider } from './descriptors.ts';
import type { SecretRef } from './providers/fields.ts';
import type { Provider } from './providers/schema.ts';
import type { StoreClient } from './providers/store-client.ts';
import { getStoreCredentials } from './repository.ts';

export interface StoreClientPoolDependencies {
  clock: Clock;
  outbound: Outbound;
  /** Decrypts the credentials whose purpose is `store`. */
  decryptor: Decryptor;
  /** Enables the `directory` provider. */
  secretsDir?: string;
}

/** Returns a store's client, which is created on first use. Throws `Unavailable` if a credential cannot be used. */
export type GetStoreClient = () => Promise<StoreClient>;

const MAX_CLIENTS = 1000;

/**
 * Caches clients, and with them their logins, but never secrets. The cache key is a digest of a store's configuration
 * and credentials, so a change to either one leads to a new client.
 */
export function createStoreClientPool({ clock, outbound, decryptor, secretsDir }: StoreClientPoolDependencies) {
  const clients = new LRUCache<string, Promise<StoreClient>>({ max: MAX_CLIENTS });

  async function decryptCredentials(credentials: EncryptedStoreCredential[]) {
    const plaintextById = new Map<string, string>();
    await Promise.all(
      credentials.map(async (credential) => {
        const plaintext = await decryptor.decrypt(buildStoreEncryptionContext(credential), credential.ciphertext);
        plaintextById.set(getStoreCredentialId(credential), plaintext);
      }),
    );
    return (reference: SecretRef) => plaintextById.get(getStoreCredentialId(reference)) ?? '';
  }

  /**
   * Reads the credentials of `provider`. It neither decrypts them nor reports an unusable one, since the request may not
   * be authorized yet: the returned function does both.
   */
  async function prepareClient(reader: Reader, provider: Provider, defaultNamespace?: string): Promise<GetStoreClient> {
    const { name, descriptor, config: declaredConfig } = resolveProvider(provider);
    const config = descriptor.applyDefaultNamespace(declaredConfig, defaultNamespace);
    const references = listSecretRefs([provider]);
    const credentials = await getStoreCredentials(reader, references);
    const credentialError = references
      .map((reference, index) => validateStoreCredential(provider, reference, credentials[index]))
      .find((error) => error !== undefined);
    const cacheKey = computeDigest([name, config, credentials]);

    async function createClient(): Promise<StoreClient> {
      const getCredential = await decryptCredentials(credentials.filter((credential) => credential !== undefined));
      return descriptor.createClient(config, { clock, outbound, secretsDir, getCredential });
    }

    return function getClient() {
      if (credentialError) {
        const { reason, message, remedy } = credentialError;
        throw new FleetgateError('Unavailable', `${message}; an admin must ${remedy}`, { reason });
      }
      let client = clients.get(cacheKey);
      if (!client) {
        client = createClient();
        clients.set(cacheKey, client);
        client.catch(() => clients.delete(cacheKey));
      }
      return client;
    };
  }

  return { prepareClient };
}
