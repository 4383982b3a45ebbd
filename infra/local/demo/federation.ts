import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { DEFAULT_AUDIENCE, FEDERATION_API_VERSION } from '../../../shared/domain/federation/protocol.ts';
import { ESO_API_VERSION } from '../../../shared/domain/secret-stores/schema.ts';

const CLUSTER_NAME = 'prod-eu';
const ISSUER_URL = 'https://kubernetes.default.svc.cluster.local';
const STORE_NAME = 'demo';

const SECRETS = {
  'payments/db': { username: 'payments', password: 'not-a-real-password' },
  'billing/db': { username: 'billing', password: 'not-a-real-password-either' },
};

/** A pod of the example fleet. Its policy allows the first of `keys` and denies the second. */
export interface DemoWorkload {
  name: string;
  token: string;
  store: string;
  keys: string[];
}

export async function writeDemoSecrets(directory: string): Promise<void> {
  for (const [key, fields] of Object.entries(SECRETS)) {
    const file = join(directory, key);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, JSON.stringify(fields));
  }
}

/**
 * Signs a ServiceAccount token as a cluster's API server would, and builds the manifests that trust it.
 * The signing key is never stored, so a restart invalidates the token.
 */
export async function createDemoFederation(): Promise<{ manifests: object[]; workload: DemoWorkload }> {
  const { privateKey, publicKey } = await generateKeyPair('ES256');
  const jwks = { keys: [{ ...(await exportJWK(publicKey)), kid: CLUSTER_NAME }] };
  const token = await new SignJWT({ iss: ISSUER_URL, aud: DEFAULT_AUDIENCE, sub: 'system:serviceaccount:payments:api' })
    .setProtectedHeader({ alg: 'ES256', kid: CLUSTER_NAME })
    .setExpirationTime('12h')
    .sign(privateKey);

  const manifests = [
    {
      apiVersion: ESO_API_VERSION,
      kind: 'ClusterSecretStore',
      metadata: { name: STORE_NAME },
      spec: { provider: { directory: {} } },
    },
    {
      apiVersion: FEDERATION_API_VERSION,
      kind: 'FederationServer',
      metadata: { name: 'default' },
      spec: {
        trustedIssuers: [{ name: CLUSTER_NAME, issuerURL: ISSUER_URL, jwks, labels: { env: 'prod' } }],
        exposedStores: [{ name: STORE_NAME, secretStoreRef: { kind: 'ClusterSecretStore', name: STORE_NAME } }],
      },
    },
    {
      apiVersion: FEDERATION_API_VERSION,
      kind: 'FederationAuthorization',
      metadata: { name: 'own-namespace' },
      spec: {
        identity: { kubernetes: { issuerSelector: { matchLabels: { env: 'prod' } }, serviceAccount: '*/api' } },
        allow: [{ store: STORE_NAME, keys: [`\${namespace}/*`] }],
      },
    },
  ];
  return {
    manifests,
    workload: { name: `payments/api of ${CLUSTER_NAME}`, token, store: STORE_NAME, keys: Object.keys(SECRETS) },
  };
}
