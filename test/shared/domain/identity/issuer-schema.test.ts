import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { buildIssuerManifest, parseTrustedIssuer } from './issuers.ts';

const BASE_SPEC = { issuerURL: 'https://sso.example.com', audiences: ['fleetgate'] };
const toJwks = (key) => ({ keys: [key.export({ format: 'jwk' })] });
const { publicKey, privateKey } = generateKeyPairSync('ed25519');
const jwks = toJwks(publicKey);

test.each([
  [{ issuerURL: undefined }, 'spec.issuerURL: is required'],
  [{ issuerURL: 'http://sso.example.com' }, 'spec.issuerURL: must use https'],
  [{ issuerURL: 'https://sso.example.com/.well-known/openid-configuration' }, 'must end before /.well-known'],
  [{ type: 'kubernetes', issuerURL: 'rke' }, 'spec.issuerURL: must be a URL'],
  [{ audiences: [] }, 'spec.audiences: must name at least one'],
  [{ reviewAudiences: ['fleetgate'] }, 'spec.reviewAudiences: fleetgate is in audiences too'],
  [{ clientSecret: 'x' }, 'spec.clientSecret: unknown field'],
  [{ scopes: ['openid email'] }, 'spec.scopes[0]: must be one scope'],
  [{ type: 'kubernetes', claims: { groups: 'g' } }, 'spec.claims: does not apply to type kubernetes'],
  [{ type: 'x509' }, 'spec.caBundle: is required'],
  [{ jwks, jwksURL: 'https://sso.example.com/keys' }, 'spec.jwks: cannot be set together'],
  [{ jwks: toJwks(privateKey) }, 'key 1 is a private or shared key'],
  [{ jwks: { keys: [{ kty: 'oct', k: 'c2VjcmV0' }] } }, 'key 1 is a private or shared key'],
  [{ jwks: toJwks(generateKeyPairSync('rsa', { modulusLength: 1024 }).publicKey) }, 'RSA keys need 2048'],
  [{ jwks: { keys: [...jwks.keys, { kty: 'EC' }] } }, 'key 2 is not a valid'],
  [{ jwks: { keys: [] } }, 'at least one key'],
  [{ jwks: '{"keys": [' }, 'must be a JSON Web Key Set'],
])('names the invalid field (%#)', (overrides, message) => {
  expect(() => parseTrustedIssuer(buildIssuerManifest('corp', { ...BASE_SPEC, ...overrides }))).toThrow(message);
});

test.each([
  { audiences: undefined, reviewAudiences: ['kubernetes'] },
  { type: 'kubernetes', issuerURL: 'rke', jwks },
  { jwks: `${JSON.stringify(jwks)}\n` },
])('preserves a valid spec unchanged (%#)', (overrides) => {
  expect(parseTrustedIssuer(buildIssuerManifest('corp', { ...BASE_SPEC, ...overrides }))).toMatchObject(overrides);
});
