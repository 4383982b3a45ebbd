import type { Reader } from '../../platform/table/reader.ts';
import { listAudiences, listKeyFingerprints, type TrustedIssuer } from '../identity/trust.ts';
import { findTrustConflict } from '../identity/trust-conflict.ts';
import { findConflictCandidates } from '../identity/trust-repository.ts';
import type { EntryLookup } from './entry-lookup.ts';
import { toFederatedIssuer } from './server-entries.ts';
import type { FederationIssuer, FederationServer } from './server-schema.ts';

/**
 * Returns a message if one token could belong both to `issuer` and to another issuer, stored or pending.
 * Stored issuers count only if `isChanged`, because an unchanged issuer was compared with them when it was saved.
 */
export type FindIssuerConflict = (
  issuer: FederationIssuer,
  options: { isChanged: boolean },
) => Promise<string | undefined>;

export function createIssuerConflictFinder(
  reader: Reader,
  entryLookup: EntryLookup,
  pendingServers: readonly FederationServer[],
): FindIssuerConflict {
  const pendingIssuersByBucket = groupIntoBuckets(
    pendingServers.flatMap(({ spec }) => spec.trustedIssuers ?? []).map(toFederatedIssuer),
  );

  function listPendingCandidates(issuer: TrustedIssuer): TrustedIssuer[] {
    const bucketKeys = buildBucketKeys(issuer, [...listKeyFingerprints(issuer), ...listAudiences(issuer)]);
    return bucketKeys.flatMap((bucketKey) => pendingIssuersByBucket.get(bucketKey) ?? []);
  }

  /** It omits the issuers of the servers that the request replaces. */
  async function findStoredCandidates(issuer: TrustedIssuer): Promise<TrustedIssuer[]> {
    const candidates = await findConflictCandidates(reader, 'federation', issuer);
    const entries = await entryLookup.findIssuers(candidates.map(({ name }) => name));
    return candidates.filter((_, index) =>
      entries[index]?.some(({ server }) => !entryLookup.pendingServerNames.has(server)),
    );
  }

  return async (federationIssuer, { isChanged }) => {
    const issuer = toFederatedIssuer(federationIssuer);
    const pendingConflict = findTrustConflict(issuer, listPendingCandidates(issuer));
    if (pendingConflict || !isChanged) return pendingConflict;
    return findTrustConflict(issuer, await findStoredCandidates(issuer));
  };
}

/**
 * A thousand clusters may share one `iss`, so an issuer is compared only with those that share a key or an audience.
 * A bucket retains its last two issuers, which is enough for every issuer in it to find one other.
 */
function groupIntoBuckets(issuers: TrustedIssuer[]): Map<string, TrustedIssuer[]> {
  const issuersByBucket = new Map<string, TrustedIssuer[]>();
  for (const issuer of issuers) {
    const discriminators = issuer.jwks ? listKeyFingerprints(issuer) : listAudiences(issuer);
    for (const bucketKey of new Set(buildBucketKeys(issuer, discriminators))) {
      const previousIssuer = issuersByBucket.get(bucketKey)?.at(-1);
      issuersByBucket.set(bucketKey, previousIssuer ? [previousIssuer, issuer] : [issuer]);
    }
  }
  return issuersByBucket;
}

function buildBucketKeys({ issuerURL }: TrustedIssuer, discriminators: string[]): string[] {
  return discriminators.map((discriminator) => `${issuerURL} ${discriminator}`);
}
