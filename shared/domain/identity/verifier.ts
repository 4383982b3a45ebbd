import type { TableCache } from '../../platform/cache/table-cache.ts';
import type { Outbound } from '../../platform/outbound/outbound.ts';
import { type Authenticate, type Caller, createUnauthorizedError } from './caller.ts';
import { createJwksCachePool } from './jwks-cache.ts';
import type { TrustDomain } from './trust.ts';
import { verifyCertificate } from './verify-certificate.ts';
import { type VerifiedToken, verifyToken } from './verify-token.ts';

export interface VerifierOptions {
  cache: TableCache;
  outbound: Outbound;
  trustDomain: TrustDomain;
  /** With `reviewAudiences`, the verifier accepts both of an issuer's audience lists. */
  audienceField: 'audiences' | 'reviewAudiences';
}

const MIB = 2 ** 20;

/**
 * Creates the verifier that every function uses. It caches a verified credential until the credential expires, its
 * issuer is changed or deleted, or the issuer's keys are due to be fetched again. It never caches a rejection.
 */
export function createVerifier({ cache, outbound, trustDomain, audienceField }: VerifierOptions): Authenticate {
  const tokenOptions = {
    trustDomain,
    audienceField,
    getJwksCache: createJwksCachePool(outbound, cache.table.clock),
  };
  const memoizeToken = cache.createMemo<VerifiedToken>({
    maxBytes: 32 * MIB,
    estimateBytes: ({ sizeBytes }) => sizeBytes,
  });
  // Certificates have a separate cache, because a fingerprint is public and must never work as a bearer token.
  const memoizeCertificate = cache.createMemo<Caller>({
    maxBytes: 4 * MIB,
    estimateBytes: (caller) => JSON.stringify(caller).length,
  });

  return async function authenticate({ token, certificate }) {
    // A domain with mutual TLS requires a certificate from every client, so a token takes precedence over it.
    if (token) {
      let verified = await memoizeToken(token, (reader) => verifyToken(token, reader, tokenOptions));
      if (verified.keySet.isReplaced) verified = await verifyToken(token, cache.createReader(), tokenOptions);
      return verified.caller;
    }
    if (!certificate) throw createUnauthorizedError('no-credential', 'the request has no token');
    return memoizeCertificate(certificate.fingerprint256, (reader) =>
      verifyCertificate(certificate, reader, trustDomain),
    );
  };
}
