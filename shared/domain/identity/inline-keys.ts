import { createPublicKey, type JsonWebKey, type KeyObject } from 'node:crypto';
import type { JWK } from 'jose';
import { computeDigest } from '../../platform/hashing/digest.ts';

const MIN_RSA_BITS = 2048;

/** A JSON Web Key Set in a manifest is either an object or its JSON text. */
export type InlineKeys = { keys: Record<string, unknown>[] } | string;

export function parseInlineKeys(keySet: InlineKeys): JWK[] {
  return (typeof keySet === 'string' ? JSON.parse(keySet) : keySet).keys;
}

export function importPublicKey(jwk: JWK): KeyObject {
  return createPublicKey({ key: jwk as JsonWebKey, format: 'jwk' });
}

/** The fingerprint depends only on the key material, and not on its id or encoding. */
export function computeKeyFingerprint(key: KeyObject): string {
  return computeDigest(key.export({ type: 'spki', format: 'pem' }));
}

/** Returns the validation error of `keySet`, or of its first invalid key. */
export function validateKeySet(keySet: InlineKeys): string | undefined {
  try {
    const keyErrors = parseInlineKeys(keySet).map(validateKey);
    if (keyErrors.length === 0) return 'must hold at least one key';
    const index = keyErrors.findIndex((error) => error !== undefined);
    return index >= 0 ? `key ${index + 1} ${keyErrors[index]}` : undefined;
  } catch {
    return 'must be a JSON Web Key Set: {"keys": [...]}';
  }
}

function validateKey(jwk: JWK): string | undefined {
  if (jwk.d !== undefined || jwk.kty === 'oct') return 'is a private or shared key; only public keys are allowed';
  if (jwk.kid !== undefined && typeof jwk.kid !== 'string') return 'has a kid that is not a string; quote it';
  try {
    const bitCount = importPublicKey(jwk).asymmetricKeyDetails?.modulusLength ?? Infinity;
    return bitCount < MIN_RSA_BITS ? `has ${bitCount} bits; RSA keys need ${MIN_RSA_BITS}` : undefined;
  } catch {
    return 'is not a valid RSA, EC or Ed25519 public key';
  }
}
