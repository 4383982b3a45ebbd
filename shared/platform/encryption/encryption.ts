import { FleetgateError } from '../errors/fleetgate-error.ts';

/** What a credential is used for. Each function may decrypt the credentials of only some purposes. */
export type KeyPurpose = 'scanner' | 'proxy' | 'reconciler' | 'store';

/** A credential decrypts only with the context that encrypted it, so it cannot be moved to another owner or server. */
export interface EncryptionContext {
  purpose: KeyPurpose;
  /** The uid of the credential's owner. */
  uid: string;
  server: string;
}

export interface Encryptor {
  encrypt(context: EncryptionContext, plaintext: string): Promise<string>;
}

export interface Decryptor {
  decrypt(context: EncryptionContext, ciphertext: string): Promise<string>;
}

export function createDecryptionError({ purpose }: EncryptionContext, detail: string, cause?: unknown): FleetgateError {
  const message = `cannot decrypt the ${purpose} credential: ${detail}`;
  return new FleetgateError('Unavailable', message, { reason: 'credential-unreadable', cause });
}

export function createContextMismatchError(context: EncryptionContext): FleetgateError {
  return createDecryptionError(context, 'it was encrypted with another key or for another server; set it again');
}
