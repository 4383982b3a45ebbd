import { parseCaBundle } from '../../platform/outbound/ca-bundle.ts';
import { computeKeyFingerprint, importPublicKey, parseInlineKeys } from './inline-keys.ts';
import type { Issuer, IssuerSpec } from './schema.ts';

/** A set of trusted issuers: the Issuer resources (`spec`), or those of FederationServers, which only the broker trusts. */
export type TrustDomain = 'spec' | 'federation';

/** An issuer of either trust domain, as the verifier sees it. */
export interface TrustedIssuer extends Omit<IssuerSpec, 'type'> {
  name: string;
  labels?: Record<string, string>;
  /** Without a type, a token whose `sub` names a ServiceAccount is read as `kubernetes`, and any other as `oidc`. */
  type?: IssuerSpec['type'];
}

export function toTrustedIssuer({ metadata, spec }: Issuer): TrustedIssuer {
  return { ...spec, name: metadata.name, labels: metadata.labels };
}

/** Lists both `audiences` and `reviewAudiences`. */
export function listAudiences({ audiences = [], reviewAudiences = [] }: TrustedIssuer): string[] {
  return [...audiences, ...reviewAudiences];
}

/** Lists the fingerprints of the keys in an issuer's manifest: its inline keys, or the keys of its CAs. */
export function listKeyFingerprints({ type, jwks, caBundle = '' }: TrustedIssuer): string[] {
  if (type === 'x509') return parseCaBundle(caBundle).map(({ publicKey }) => computeKeyFingerprint(publicKey));
  return jwks ? parseInlineKeys(jwks).map((jwk) => computeKeyFingerprint(importPublicKey(jwk))) : [];
}
