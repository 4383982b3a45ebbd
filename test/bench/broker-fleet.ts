import { generateKeyPairSync, sign } from 'node:crypto';
import { buildAuthorization, buildFederationServer } from '../functions/broker/manifests.ts';
import { createRandom } from '../lab/random.ts';

const ISSUER_URL_PREFIX = 'https://oidc.example.com/id';
const POLICIES_PER_ISSUER = 10;

function encodeJwtPart(value: object): string {
  return Buffer.from(JSON.stringify(value)).toString('base64url');
}

/**
 * Generates `issuers` clusters, each with ten policies for `stores`.
 * The clusters share one signing key, because generating a thousand keys takes minutes.
 */
export function generateFederation({ seed, issuers }: { seed: number; issuers: number }, stores: string[]) {
  const random = createRandom(seed);
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const jwk = { ...publicKey.export({ format: 'jwk' }), kid: 'key' };
  const issuerNames = Array.from({ length: issuers }, (_, index) => `cluster-${index}`);
  const policies = issuerNames.flatMap((issuer) =>
    Array.from({ length: POLICIES_PER_ISSUER }, (_, team) =>
      buildAuthorization(
        `${issuer}-team-${team}`,
        { kubernetes: { issuer, serviceAccount: `team-${team}/eso` } },
        Object.fromEntries(stores.map((store) => [store, ['shared/tls', `team-${team}/*`]])),
      ),
    ),
  );
  let issuedTokenCount = 0;

  return {
    manifests: [
      buildFederationServer(
        'fleet',
        issuerNames.map((name) => ({ name, issuerURL: `${ISSUER_URL_PREFIX}/${name}`, jwks: { keys: [jwk] } })),
        stores,
      ),
      ...policies,
    ],
    publicKey: publicKey.export({ type: 'spki', format: 'pem' }),
    keys: Array.from({ length: POLICIES_PER_ISSUER }, (_, team) => `team-${team}/db`),

    /** Builds a random workload with a ServiceAccount token. `renewToken()` returns it with a new token. */
    buildCaller() {
      const namespace = `team-${random.pickItem([...Array(POLICIES_PER_ISSUER).keys()])}`;
      const nowSeconds = Math.floor(Date.now() / 1000);
      const uid = '7d3b1c52-0a47-4e0c-9d55-1f6f3f0c8a11';
      const claims = {
        iss: `${ISSUER_URL_PREFIX}/${random.pickItem(issuerNames)}`,
        aud: ['secureguard-federation'],
        sub: `system:serviceaccount:${namespace}:eso`,
        iat: nowSeconds,
        exp: nowSeconds + 3600,
        'kubernetes.io': { namespace, pod: { name: 'eso-0', uid }, serviceaccount: { name: 'eso', uid } },
      };
      const renewToken = () => {
        const header = encodeJwtPart({ alg: 'RS256', kid: 'key' });
        const payload = encodeJwtPart({ ...claims, jti: String(issuedTokenCount++) });
        const signingInput = `${header}.${payload}`;
        const signature = sign('sha256', Buffer.from(signingInput), privateKey).toString('base64url');
        return { key: `${namespace}/db`, token: `${signingInput}.${signature}` };
      };
      return { ...renewToken(), renewToken };
    },
  };
}
