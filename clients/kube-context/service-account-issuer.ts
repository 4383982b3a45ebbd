import type { KubernetesApi } from '../../shared/domain/kubernetes/api.ts';

export interface ServiceAccountIssuer {
  /** The `iss` claim of the cluster's ServiceAccount tokens. */
  issuerURL: string;
  jwks: { keys: Record<string, unknown>[] };
}

/** Reads, from the API server, the issuer URL and the public keys that verify the cluster's ServiceAccount tokens. */
export async function readServiceAccountIssuer(api: KubernetesApi): Promise<ServiceAccountIssuer> {
  const [{ issuer }, jwks] = await Promise.all([
    api.request<{ issuer: string }>('GET', '/.well-known/openid-configuration'),
    api.request<ServiceAccountIssuer['jwks']>('GET', '/openid/v1/jwks'),
  ]);
  return { issuerURL: issuer, jwks };
}
