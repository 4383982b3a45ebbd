/** By default the Cluster is in push mode and accepts the issuer `corp`. `spec` overrides any field. */
export function buildClusterManifest(name: string, spec = {}, labels?: Record<string, string>) {
  return {
    apiVersion: 'fleetgate.dev/v1alpha1',
    kind: 'Cluster',
    metadata: { name, labels },
    spec: { mode: 'push', server: `https://${name}.example.com`, identities: [{ issuer: 'corp' }], ...spec },
  };
}

export function buildRbacList(items: object[]) {
  return { apiVersion: 'v1', kind: 'List', items };
}

/** Builds the Issuer that trusts the ServiceAccount tokens of a lab cluster. */
export async function buildServiceAccountIssuer(name: string, cluster) {
  const { issuer } = await cluster.callApi('/.well-known/openid-configuration');
  const jwks = await cluster.callApi('/openid/v1/jwks');
  return buildIssuerResource(name, { type: 'kubernetes', issuerURL: issuer, reviewAudiences: [issuer], jwks });
}

export function buildIssuerResource(name: string, spec: object) {
  return { apiVersion: 'fleetgate.dev/v1alpha1', kind: 'Issuer', metadata: { name }, spec };
}
