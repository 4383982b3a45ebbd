/** Decides whether an issuer or a URL belongs to a cluster, since no resource records that relation. */
import { parseCaBundle } from '../../platform/outbound/ca-bundle.ts';
import { PUSHER_ACCOUNT } from '../bootstrap/service-accounts.ts';
import { formatServiceAccountUser } from '../clusters/managed-objects.ts';
import type { Cluster } from '../clusters/schema.ts';
import { computeKeyFingerprint, importPublicKey, parseInlineKeys } from '../identity/inline-keys.ts';
import type { Issuer, IssuerSpec } from '../identity/schema.ts';

type TokenSource = Pick<IssuerSpec, 'issuerURL' | 'jwksURL' | 'jwks'>;

/** Returns true if `issuer` accepts credentials that `cluster` can issue. */
export function isClusterIssuer(cluster: Cluster, { metadata, spec }: Issuer): boolean {
  if (spec.type === 'x509') return hasClusterCa(cluster, spec.caBundle);
  if (spec.type === 'kubernetes' && isClusterIssuerName(cluster, metadata.name)) return true;
  return isHostedByCluster(cluster, spec);
}

function hasClusterCa({ spec }: Cluster, caBundle = ''): boolean {
  const clusterFingerprints = spec.caBundle ? parseCaBundle(spec.caBundle).map((ca) => ca.fingerprint256) : [];
  return parseCaBundle(caBundle).some((ca) => clusterFingerprints.includes(ca.fingerprint256));
}

/** A cluster's own Issuer has the cluster's name, or authenticates the pusher that the bootstrap runs in it. */
function isClusterIssuerName({ metadata, spec }: Cluster, issuerName: string): boolean {
  if (issuerName === metadata.name) return true;
  return spec.pusher?.user === formatServiceAccountUser(PUSHER_ACCOUNT) && spec.pusher.issuer === issuerName;
}

export function isHostedByCluster(cluster: Cluster, { issuerURL, jwksURL }: TokenSource): boolean {
  return isClusterUrl(cluster, issuerURL) || isClusterUrl(cluster, jwksURL);
}

/** Returns true if `url` has the origin of the cluster's `server` or `endpoint`. */
export function isClusterUrl({ spec }: Cluster, url: string | undefined): boolean {
  const origin = parseOrigin(url);
  return origin !== undefined && (origin === parseOrigin(spec.server) || origin === parseOrigin(spec.endpoint));
}

/** Lists the values that identify a signer: the fingerprints of its inline keys, or else the URL that publishes them. */
export function listSignerIds({ issuerURL, jwksURL, jwks }: TokenSource): string[] {
  if (jwks) return parseInlineKeys(jwks).map((jwk) => computeKeyFingerprint(importPublicKey(jwk)));
  const url = jwksURL ?? issuerURL;
  return url ? [url] : [];
}

function parseOrigin(url: string | undefined): string | undefined {
  return url && URL.canParse(url) ? new URL(url).origin : undefined;
}
