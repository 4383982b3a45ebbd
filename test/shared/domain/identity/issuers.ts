import { onTestFinished } from 'vitest';
import { issuerKind } from '../../../../shared/domain/identity/kind.ts';
import { toTrustedIssuer } from '../../../../shared/domain/identity/trust.ts';
import { parseSchema } from '../../../../shared/platform/validation/validate.ts';
import { startTokenIssuer } from '../../../lab/token-issuer.ts';

export function buildIssuerManifest(name, spec) {
  return { apiVersion: 'fleetgate.dev/v1alpha1', kind: 'Issuer', metadata: { name }, spec };
}

export function buildX509IssuerManifest(name, ...cas) {
  return buildIssuerManifest(name, { type: 'x509', caBundle: cas.map(({ cert }) => cert).join('') });
}

export function parseTrustedIssuer(manifest) {
  return toTrustedIssuer(parseSchema(issuerKind.schema, manifest));
}

/** Starts a token issuer that stops when the test ends. */
export async function startIssuer(options?) {
  const issuer = await startTokenIssuer(options);
  onTestFinished(issuer.stop);
  return issuer;
}
