import type { CachedReader } from '../../platform/cache/table-cache.ts';
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import { type Caller, createUnauthorizedError } from './caller.ts';
import { buildCallerFromClaims, getClaim, toStringList } from './claims.ts';
import type { JwksCache, KeySet } from './jwks-cache.ts';
import { checkSignature, type ParsedToken, parseToken, type SignatureStatus } from './token.ts';
import { listAudiences, type TrustDomain, type TrustedIssuer } from './trust.ts';
import { findIssuersByToken, findIssuersByUrl } from './trust-repository.ts';

interface VerifyTokenOptions {
  trustDomain: TrustDomain;
  audienceField: 'audiences' | 'reviewAudiences';
  getJwksCache(issuer: TrustedIssuer): JwksCache;
}

export interface VerifiedToken {
  caller: Caller;
  /** The keys that verified the signature. */
  keySet: KeySet;
  /** An estimate of the memory that this result occupies in a cache. */
  sizeBytes: number;
}

interface SignatureResult {
  issuer: TrustedIssuer;
  keySet: KeySet;
  status: SignatureStatus;
}

// These two limits bound the work that an unauthenticated caller can cause.
const MAX_AUDIENCE_LOOKUPS = 32;
const MAX_ISSUERS_BY_URL = 16;

const MAX_QUOTED_LENGTH = 200;

export async function verifyToken(
  text: string,
  reader: CachedReader,
  { trustDomain, audienceField, getJwksCache }: VerifyTokenOptions,
): Promise<VerifiedToken> {
  const token = parseToken(text, reader.clock.now());
  const candidates = await findCandidateIssuers(token, reader, trustDomain);
  const results = await Promise.all(
    candidates.map((issuer) => checkIssuerSignature(token, issuer, getJwksCache(issuer))),
  );
  const { issuer, keySet } = selectSigner(token, results);

  const { claims, expiresAt } = token;
  const caller: Caller = { ...buildCallerFromClaims(issuer, claims), claims, expiresAt };
  if (audienceField === 'audiences') rejectReviewAudiences(token, issuer, caller);

  reader.limitExpiry(Math.min(expiresAt, keySet.cacheableUntil));
  return { caller, keySet, sizeBytes: text.length * 3 };
}

/** Finds the issuers that `token` claims to be from. For a typical token, this takes one round of reads. */
async function findCandidateIssuers(
  token: ParsedToken,
  reader: CachedReader,
  trustDomain: TrustDomain,
): Promise<TrustedIssuer[]> {
  const { iss, header, claims } = token;
  // Cognito's access tokens have no `aud` claim.
  const audiences = toStringList(claims.aud ?? claims.client_id).slice(0, MAX_AUDIENCE_LOOKUPS);
  const indexedIssuers = await findIssuersByToken(reader, trustDomain, { iss, keyId: header.kid, audiences });
  const candidatesByName = new Map(
    indexedIssuers.filter((issuer) => hasIssuerAudience(token, issuer)).map((issuer) => [issuer.name, issuer]),
  );
  if (candidatesByName.size > 0) return [...candidatesByName.values()];

  const issuersWithUrl = await findIssuersByUrl(reader, trustDomain, iss, MAX_ISSUERS_BY_URL);
  if (issuersWithUrl.length === 0) {
    throw createUnauthorizedError('unknown-issuer', `no trusted issuer has the URL ${quoteValue(iss)}`);
  }
  const candidates = issuersWithUrl.filter((issuer) => hasIssuerAudience(token, issuer));
  if (candidates.length > 0) return candidates;
  const message = `the token's audience ${quoteValue(audiences)} is not accepted from ${quoteValue(iss)}`;
  throw createUnauthorizedError('wrong-audience', message);
}

/** Checks the signature with the issuer's cached keys and, if that fails, with its refreshed keys. */
async function checkIssuerSignature(
  token: ParsedToken,
  issuer: TrustedIssuer,
  jwksCache: JwksCache,
): Promise<SignatureResult> {
  const cachedKeys = await jwksCache.getKeys();
  const status = await checkSignature(token, cachedKeys);
  if (status === 'valid') return { issuer, keySet: cachedKeys, status };

  const keySet = await jwksCache.refreshKeys(cachedKeys).catch((error) => {
    // An unavailable issuer may have a new key, but a wrong signature for a known key is invalid in any case.
    if (status === 'unknown-key') throw error;
    return cachedKeys;
  });
  return { issuer, keySet, status: keySet === cachedKeys ? status : await checkSignature(token, keySet) };
}

/** Returns the result of the issuer that signed `token`. Throws unless exactly one issuer did. */
function selectSigner(token: ParsedToken, results: SignatureResult[]): SignatureResult {
  const [signer, conflictingSigner] = results.filter(({ status }) => status === 'valid');
  if (signer && conflictingSigner) {
    const message = `the token matches both issuer ${signer.issuer.name} and issuer ${conflictingSigner.issuer.name}`;
    throw createUnauthorizedError('ambiguous-issuer', message);
  }
  if (signer) return signer;
  if (results.some(({ status }) => status === 'bad-signature')) {
    throw createUnauthorizedError('bad-signature', "the token's signature is invalid");
  }
  const message = `the token is signed with a key that ${quoteValue(token.iss)} is not known to have`;
  throw createUnauthorizedError('unknown-key', message);
}

/** Clusters receive tokens that have one of `reviewAudiences`, so no other audience makes such a token acceptable. */
function rejectReviewAudiences(token: ParsedToken, issuer: TrustedIssuer, caller: Caller): void {
  const tokenAudiences = [...listTokenAudiences(token, issuer), ...toStringList(token.claims.aud)];
  const reviewAudience = issuer.reviewAudiences?.find((audience) => tokenAudiences.includes(audience));
  if (!reviewAudience) return;
  const message = `a token for the audience ${reviewAudience} is valid for reviews only`;
  // The error includes `caller` for the audit record, because a cluster may be replaying that caller's token.
  throw new FleetgateError('Unauthorized', message, { reason: 'review-only-audience', caller });
}

/** Reads the audiences of `token` from the claim that `issuer` names. */
function listTokenAudiences({ claims }: ParsedToken, issuer: TrustedIssuer): string[] {
  return toStringList(getClaim(claims, issuer.claims?.audience ?? 'aud'));
}

function hasIssuerAudience(token: ParsedToken, issuer: TrustedIssuer): boolean {
  return listTokenAudiences(token, issuer).some((audience) => listAudiences(issuer).includes(audience));
}

function quoteValue(value: unknown): string {
  return JSON.stringify(value).slice(0, MAX_QUOTED_LENGTH);
}
