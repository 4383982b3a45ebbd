/** The Issuer with which the hub verifies the ServiceAccount tokens of a cluster that pushes snapshots. */
import { PUSH_AUDIENCE } from '../../../shared/domain/bootstrap/service-accounts.ts';
import { API_VERSION } from '../../../shared/domain/resources/fields.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import type { Issuer } from '../../api/index.ts';
import type { ServiceAccountIssuer } from '../../kube-context/service-account-issuer.ts';

/** EKS rotates its signing keys every week and publishes them itself, so an inline copy would soon be stale. */
const EKS_ISSUER_PATTERN = /^https:\/\/oidc\.eks\.[\w-]+\.amazonaws\.com(\.cn)?\//;

/** Builds the Issuer from the cluster's issuer URL and keys, and retains the other fields of `existingIssuer`. */
export function buildPusherIssuer(
  name: string,
  { issuerURL, jwks }: ServiceAccountIssuer,
  existingIssuer?: Issuer,
): Issuer {
  const audiences = [...new Set([...(existingIssuer?.spec.audiences ?? []), PUSH_AUDIENCE])];
  const hasInlineKeys = existingIssuer ? existingIssuer.spec.jwks !== undefined : !EKS_ISSUER_PATTERN.test(issuerURL);
  return {
    apiVersion: API_VERSION,
    kind: 'Issuer',
    metadata: existingIssuer?.metadata ?? { name },
    spec: { ...existingIssuer?.spec, type: 'kubernetes', issuerURL, audiences, ...(hasInlineKeys && { jwks }) },
  };
}

/**
 * Throws unless `existingIssuer` belongs to the cluster. Otherwise a cluster that has the name of an unrelated Issuer
 * would replace that Issuer's keys, and could authenticate as its users.
 */
export function requireOwnIssuer(
  existingIssuer: Issuer,
  serviceAccountIssuer: ServiceAccountIssuer,
  { isCurrentPusherIssuer }: { isCurrentPusherIssuer: boolean },
): void {
  const { metadata, spec } = existingIssuer;
  if (spec.type === 'kubernetes' && (isCurrentPusherIssuer || isSameIssuer(spec, serviceAccountIssuer))) return;
  throw new FleetgateError(
    'Conflict',
    `Issuer ${metadata.name} exists and is not this cluster's; give the cluster another id, or delete that Issuer`,
  );
}

/** Whether `spec` has the cluster's issuer URL and, if it has inline keys, at least one of the cluster's keys. */
function isSameIssuer(spec: Issuer['spec'], { issuerURL, jwks }: ServiceAccountIssuer): boolean {
  if (spec.issuerURL !== issuerURL) return false;
  if (!spec.jwks) return true;
  const inlineKeysJson = typeof spec.jwks === 'string' ? spec.jwks : JSON.stringify(spec.jwks);
  // An RSA key is identified by its modulus `n`, and an elliptic-curve key by its coordinate `x`.
  return jwks.keys.some(({ n, x }) => inlineKeysJson.includes(String(n ?? x)));
}
