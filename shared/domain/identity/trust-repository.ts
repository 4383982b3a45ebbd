/**
 * The trust index leads from a credential straight to its issuer, however many issuers share one `iss`.
 * It holds a whole copy of each issuer under every value that a credential can show: the key id for inline keys, the
 * audience for published keys, and the CA's name for certificates. The issuer's name is the sort key.
 */
import { groupBy } from '../../platform/collections/collections.ts';
import { computeDigest } from '../../platform/hashing/digest.ts';
import { parseCaBundle } from '../../platform/outbound/ca-bundle.ts';
import type { Item } from '../../platform/table/item.ts';
import type { Reader } from '../../platform/table/reader.ts';
import { parseInlineKeys } from './inline-keys.ts';
import { listAudiences, listKeyFingerprints, type TrustDomain, type TrustedIssuer } from './trust.ts';

/**
 * `kid`, `aud` and `ca` serve verification. `key`, by fingerprint, serves only admission.
 * `iss` holds every issuer with one URL, and verification reads it only when the others have no match.
 */
type Lookup =
  | ['kid', iss: string, keyId: string]
  | ['aud', iss: string, audience: string]
  | ['ca', subject: string]
  | ['key', iss: string, fingerprint: string]
  | ['iss', iss: string];

function buildPartition(domain: TrustDomain, lookup: Lookup): string {
  return `${domain}#trust#${computeDigest(lookup)}`;
}

async function findIssuers(reader: Reader, domain: TrustDomain, lookups: Lookup[]): Promise<TrustedIssuer[]> {
  const partitions = lookups.map((lookup) => buildPartition(domain, lookup));
  return (await Promise.all(partitions.map((partition) => reader.query<TrustedIssuer>(partition)))).flat();
}

/** Finds the issuers that have the token's key id or one of its audiences, in one round of reads. Some may repeat. */
export function findIssuersByToken(
  reader: Reader,
  domain: TrustDomain,
  { iss, keyId = '', audiences }: { iss: string; keyId?: string; audiences: string[] },
): Promise<TrustedIssuer[]> {
  const audienceLookups = audiences.map((audience): Lookup => ['aud', iss, audience]);
  return findIssuers(reader, domain, [['kid', iss, keyId], ...audienceLookups]);
}

/** Finds the first `limit` issuers with this URL. Those with a custom audience claim come first. */
export function findIssuersByUrl(reader: Reader, domain: TrustDomain, iss: string, limit: number) {
  return reader.query<TrustedIssuer>(buildPartition(domain, ['iss', iss]), { limit });
}

/** Finds the x509 issuers that have a CA with this subject. */
export function findIssuersByCa(reader: Reader, domain: TrustDomain, subject: string): Promise<TrustedIssuer[]> {
  return findIssuers(reader, domain, [['ca', subject]]);
}

/** Finds the stored issuers that could conflict with `issuer`. */
export function findConflictCandidates(reader: Reader, domain: TrustDomain, issuer: TrustedIssuer) {
  return findIssuers(reader, domain, listConflictLookups(issuer));
}

/** The same lookup among `issuers` that are not stored yet, so that admitting thousands at once is not quadratic. */
export function createConflictCandidateLookup(issuers: readonly TrustedIssuer[]) {
  const entries = issuers.flatMap((issuer) => buildTrustIndexEntries('spec', issuer));
  const entriesByPartition = groupBy(entries, ({ pk }) => pk);
  return (issuer: TrustedIssuer): TrustedIssuer[] =>
    listConflictLookups(issuer)
      .flatMap((lookup) => entriesByPartition.get(buildPartition('spec', lookup)) ?? [])
      .map(({ value }) => value);
}

/** For an issuer with inline keys, the size of these partitions does not grow with the fleet. */
function listConflictLookups(issuer: TrustedIssuer): Lookup[] {
  const { issuerURL: iss, jwks } = issuer;
  if (!iss) return listFingerprintLookups(issuer);
  return jwks ? [...listFingerprintLookups(issuer), ...listAudienceLookups(issuer)] : [['iss', iss]];
}

function listFingerprintLookups(issuer: TrustedIssuer): Lookup[] {
  return listKeyFingerprints(issuer).map((fingerprint) => ['key', issuer.issuerURL ?? '', fingerprint]);
}

function listAudienceLookups(issuer: TrustedIssuer): Lookup[] {
  return listAudiences(issuer).map((audience) => ['aud', issuer.issuerURL ?? '', audience]);
}

/** Builds the items that make the verifier trust an issuer. Whoever writes them deletes the previous ones. */
export function buildTrustIndexEntries(domain: TrustDomain, issuer: TrustedIssuer): Item<TrustedIssuer>[] {
  const { name, type, issuerURL: iss = '', jwks, caBundle = '' } = issuer;
  function buildEntries(lookups: Lookup[], sk = name): Item<TrustedIssuer>[] {
    const partitions = new Set(lookups.map((lookup) => buildPartition(domain, lookup)));
    return [...partitions].map((pk) => ({ pk, sk, value: issuer }));
  }

  if (type === 'x509') {
    const caLookups = parseCaBundle(caBundle).map(({ subject }): Lookup => ['ca', subject]);
    return buildEntries([...listFingerprintLookups(issuer), ...caLookups]);
  }
  const tokenLookups = jwks
    ? parseInlineKeys(jwks).map(({ kid = '' }): Lookup => ['kid', iss, kid])
    : listAudienceLookups(issuer);
  // No token lookup finds an issuer whose audience is in a custom claim, so such issuers sort first under their URL.
  const rank = issuer.claims?.audience ? 0 : 1;
  return [
    ...buildEntries([...listFingerprintLookups(issuer), ...tokenLookups]),
    ...buildEntries([['iss', iss]], `${rank}#${name}`),
  ];
}
