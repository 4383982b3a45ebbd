import { decodeProtectedHeader } from 'jose/decode/protected_header';
import { JWKSMultipleMatchingKeys } from 'jose/errors';
import { compactVerify } from 'jose/jws/compact/verify';
import { decodeJwt } from 'jose/jwt/decode';
import { createUnauthorizedError } from './caller.ts';
import type { Claims } from './claims.ts';
import type { KeySet } from './jwks-cache.ts';

/** The content of a JWT. None of it can be trusted until the signature has been verified. */
export interface ParsedToken {
  text: string;
  header: { alg: string; kid?: string };
  claims: Claims;
  iss: string;
  /** The `exp` claim plus the allowed clock skew, in epoch milliseconds. */
  expiresAt: number;
}

export type SignatureStatus = 'valid' | 'unknown-key' | 'bad-signature';

const CLOCK_SKEW_MS = 60_000;
/** Only asymmetric algorithms are allowed, because with HMAC anyone who has the public key could sign a token. */
const ALLOWED_ALGORITHM_PATTERN = /^([RPE]S(256|384|512)|EdDSA|Ed25519)$/;

/** Applies the checks that need no key, so that an unusable token causes no table read and no fetch. */
export function parseToken(text: string, now: number): ParsedToken {
  const { header, claims } = decodeToken(text);
  const { alg = '', kid } = header;
  const { iss, exp, nbf = 0 } = claims;
  if (typeof alg !== 'string' || !ALLOWED_ALGORITHM_PATTERN.test(alg)) {
    throw createUnauthorizedError('token-algorithm', 'the token must be signed with RSA, ECDSA or Ed25519');
  }
  if (typeof exp !== 'number' || !Number.isFinite(exp)) {
    const message = 'the token has no expiry (exp); legacy ServiceAccount tokens are not accepted';
    throw createUnauthorizedError('token-no-expiry', message);
  }
  if (typeof iss !== 'string' || typeof nbf !== 'number' || typeof (kid ?? '') !== 'string' || header.b64 === false) {
    throw createUnauthorizedError('token-malformed', 'the token has no iss, or an invalid nbf, kid or b64');
  }
  const expiresAt = exp * 1000 + CLOCK_SKEW_MS;
  if (expiresAt <= now) throw createUnauthorizedError('token-expired', 'the token has expired');
  if (nbf * 1000 - CLOCK_SKEW_MS > now) {
    throw createUnauthorizedError('token-not-yet-valid', 'the token is not valid yet');
  }
  return { text, header: { alg, kid }, claims, iss, expiresAt };
}

function decodeToken(text: string) {
  try {
    return { header: decodeProtectedHeader(text), claims: decodeJwt(text) };
  } catch {
    throw createUnauthorizedError('token-malformed', 'the token is not a JWT');
  }
}

export async function checkSignature({ text, header }: ParsedToken, keySet: KeySet): Promise<SignatureStatus> {
  let status: SignatureStatus = 'unknown-key';
  for await (const key of findMatchingKeys(keySet, header)) {
    if (await compactVerify(text, key).catch(() => undefined)) return 'valid';
    status = 'bad-signature';
  }
  return status;
}

/** Several keys match `header` when the set lists a key twice, or when the token has no key id. */
async function* findMatchingKeys({ selectKey }: KeySet, header: ParsedToken['header']) {
  try {
    yield await selectKey(header);
  } catch (error) {
    if (error instanceof JWKSMultipleMatchingKeys) yield* error;
  }
}
