import { hash } from 'node:crypto';

/**
 * Hashes a JSON value to 132 bits of SHA-256, in 22 characters of base64url. A key can thus refer to user input of any
 * length or character set, with collision resistance. The order of an object's fields changes the result.
 */
export function computeDigest(value: unknown): string {
  return hash('sha256', JSON.stringify(value), 'base64url').slice(0, 22);
}
