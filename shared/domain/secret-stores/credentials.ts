/**
 * A store credential is the value that a `secretRef` of a store names. It is bound to particular servers, so editing a
 * store, or adding one, cannot send an existing credential to another server.
 */
import type { EncryptionContext } from '../../platform/encryption/encryption.ts';
import { resolveProvider } from './descriptors.ts';
import type { SecretRef } from './providers/fields.ts';
import type { Provider } from './providers/schema.ts';

/** A store credential as the table and backups hold it. The repository converts it to an EncryptedStoreCredential. */
export interface StoreCredential {
  name: string;
  key: string;
  sealed: string;
  sealedFor: string[];
  adoptedBy?: string[];
  updatedAt: string;
}

export interface EncryptedStoreCredential {
  name: string;
  key: string;
  ciphertext: string;
  /** The servers of the stores that referenced the credential when it was set. They are in its encryption context. */
  initialServers: string[];
  /** If `initialServers` is empty: the servers of the first stores that referenced the credential afterwards. */
  adoptedServers?: string[];
  updatedAt: string;
}

interface CredentialValidationError {
  reason: 'credential-missing' | 'credential-for-another-server';
  message: string;
  remedy: string;
}

export const getStoreCredentialId = ({ name, key }: SecretRef) => `${name}/${key}`;

export function buildStoreEncryptionContext(
  credential: Pick<EncryptedStoreCredential, 'name' | 'key' | 'initialServers'>,
): EncryptionContext {
  return {
    purpose: 'store',
    uid: getStoreCredentialId(credential),
    server: credential.initialServers.join(' ') || 'unassigned',
  };
}

export function getBoundServers({ initialServers, adoptedServers }: EncryptedStoreCredential): string[] {
  return adoptedServers ?? initialServers;
}

export function isUnbound(credential: EncryptedStoreCredential): boolean {
  return getBoundServers(credential).length === 0;
}

export function getCredentialServer(provider: Provider): string {
  const { descriptor, config } = resolveProvider(provider);
  return descriptor.getCredentialServer(config);
}

/** Lists the distinct credentials that `providers` reference: every nested object that has a `name` and a `key`. */
export function listSecretRefs(providers: Provider[]): SecretRef[] {
  const referencesById = new Map<string, SecretRef>();
  function visitNode(node: unknown): void {
    if (typeof node !== 'object' || node === null) return;
    // Vault's `headers` may be called `name` and `key`, and are not references.
    const { name, key, headers: _headers, ...children } = node as Record<string, unknown>;
    if (typeof name === 'string' && typeof key === 'string') {
      referencesById.set(getStoreCredentialId({ name, key }), { name, key });
    }
    Object.values(children).forEach(visitNode);
  }
  providers.forEach(visitNode);
  return [...referencesById.values()];
}

/** Returns why `provider` cannot use the `credential` that is stored under `reference`, or undefined if it can. */
export function validateStoreCredential(
  provider: Provider,
  reference: SecretRef,
  credential: EncryptedStoreCredential | undefined,
): CredentialValidationError | undefined {
  const id = getStoreCredentialId(reference);
  const remedy = `run: fleetgate store credential set ${reference.name} ${reference.key}`;
  if (!credential) return { reason: 'credential-missing', message: `its credential ${id} is not set`, remedy };
  if (getBoundServers(credential).includes(getCredentialServer(provider))) return undefined;
  return {
    reason: 'credential-for-another-server',
    message: `its credential ${id} was given for another server`,
    remedy,
  };
}
