import { toCaBundlePem } from '../../platform/outbound/ca-bundle.ts';
import { DEFAULT_SCOPES } from './default-scopes.ts';
import type { LoginIssuer } from './login-issuer.ts';
import type { Issuer } from './schema.ts';
import { listAudiences, type TrustedIssuer } from './trust.ts';

/** Returns undefined for an issuer that has no client to sign in with. */
export function toLoginIssuer({ metadata: { name }, spec }: Issuer): LoginIssuer | undefined {
  const { issuerURL, clientID, scopes = DEFAULT_SCOPES, tokenType = 'id', audiences = [], caBundle } = spec;
  if (!issuerURL || !clientID) return undefined;
  const issuer = { name, issuerURL, clientID, scopes: [...new Set(['openid', ...scopes])], tokenType, audiences };
  return caBundle ? { ...issuer, caBundle: toCaBundlePem(caBundle) } : issuer;
}

/** Returns why the hub would reject the token of a sign-in. The audience of an ID token is its client. */
export function validateSignIn(issuer: TrustedIssuer): string | undefined {
  const { clientID, tokenType = 'id' } = issuer;
  if (!clientID || tokenType !== 'id' || listAudiences(issuer).includes(clientID)) return undefined;
  return `the ID tokens of a sign-in have the audience ${clientID}, which is not in audiences`;
}
