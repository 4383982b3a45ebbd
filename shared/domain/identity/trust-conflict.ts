import { listAudiences, listKeyFingerprints, type TrustedIssuer } from './trust.ts';

/**
 * Returns why one credential could belong both to `issuer` and to one of `others`.
 * An entry of `others` with the same name is the issuer's previous version, and is ignored.
 */
export function findTrustConflict(issuer: TrustedIssuer, others: readonly TrustedIssuer[]): string | undefined {
  const fingerprints = listKeyFingerprints(issuer);
  const audiences = listAudiences(issuer);
  for (const other of others) {
    if (other.name === issuer.name || other.issuerURL !== issuer.issuerURL) continue;
    const pair = `issuers ${issuer.name} and ${other.name}`;
    if (fingerprints.length > 0 && listKeyFingerprints(other).some((key) => fingerprints.includes(key))) {
      return issuer.type === 'x509'
        ? `${pair} share a CA, so a certificate could belong to either`
        : `${pair} share an issuerURL and a signing key, so each could impersonate the other`;
    }
    const sharedAudience = listAudiences(other).find((audience) => audiences.includes(audience));
    if (sharedAudience && !(issuer.jwks && other.jwks)) {
      return `${pair} share an issuerURL and the audience ${sharedAudience}; give them distinct audiences, or inline keys (jwks)`;
    }
  }
  return undefined;
}
