/** Builders of the federation resources. */

function buildFederationManifest(kind: string, name: string, spec: object) {
  return { apiVersion: 'federation.secureguard.io/v1alpha1', kind, metadata: { name }, spec };
}

/** Each of `stores` is a name or an entry. Its `secretStoreRef` defaults to the ClusterSecretStore of the same name. */
export function buildFederationServer(
  name: string,
  trustedIssuers: object[],
  stores: (string | { name: string })[] = [],
) {
  const exposedStores = stores
    .map((store) => (typeof store === 'string' ? { name: store } : store))
    .map((store) => ({ secretStoreRef: { kind: 'ClusterSecretStore', name: store.name }, ...store }));
  return buildFederationManifest('FederationServer', name, { trustedIssuers, exposedStores });
}

export function buildAuthorization(name: string, identity: object, keysByStore: Record<string, string[]>) {
  const allow = Object.entries(keysByStore).map(([store, keys]) => ({ store, keys }));
  return buildFederationManifest('FederationAuthorization', name, { identity, allow });
}

export function buildClusterSecretStore(name: string, provider: object) {
  return { apiVersion: 'external-secrets.io/v1', kind: 'ClusterSecretStore', metadata: { name }, spec: { provider } };
}
