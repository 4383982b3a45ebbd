import type { Clock } from '../../../platform/clock/clock.ts';
import type { Outbound } from '../../../platform/outbound/outbound.ts';
import type { SecretRef } from './fields.ts';

/** Text, bytes, or named entries of bytes as in a Kubernetes Secret. */
export type Secret = string | Buffer | Map<string, Buffer>;

/** The interface that the adapter of each provider implements. */
export interface StoreClient {
  /**
   * Returns `undefined` only when the store itself confirmed that `key`, or that `version` of it, does not exist.
   * Consumers then delete their copy of the secret, so any less certain result must throw.
   */
  readSecret(key: string, version?: string): Promise<Secret | undefined>;
  /** Performs the steps that precede a read, such as the login, and throws the errors that a read would throw. */
  checkConnection(): Promise<unknown>;
}

export interface StoreContext {
  clock: Clock;
  outbound: Outbound;
  /** The root of the `directory` provider, from `fleetgate serve --secrets-dir`. */
  secretsDir?: string;
  /** Returns the decrypted value of a credential that the store references. */
  getCredential(reference: SecretRef): string;
}
