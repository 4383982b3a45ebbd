const FEDERATION_API_VERSION = 'federation.secureguard.io/v1alpha1';

/** Builds manifests that allow the subject `job` of `issuer` to read `exposed/<name>` from the store `<name>`. */
export function buildExposureManifests(name, issuer, { region, ...storeOptions }) {
  const metadata = { name };
  const trustedIssuers = [{ name, issuerURL: issuer.url, audiences: ['fleetgate'] }];
  const exposedStores = [{ name, secretStoreRef: { kind: 'ClusterSecretStore', name }, ...storeOptions }];
  const allow = [{ store: name, keys: [`exposed/${name}`] }];
  return [
    {
      apiVersion: 'external-secrets.io/v1',
      kind: 'ClusterSecretStore',
      metadata,
      spec: { provider: { aws: { service: 'SecretsManager', region } } },
    },
    { apiVersion: FEDERATION_API_VERSION, kind: 'FederationServer', metadata, spec: { trustedIssuers, exposedStores } },
    {
      apiVersion: FEDERATION_API_VERSION,
      kind: 'FederationAuthorization',
      metadata,
      spec: { identity: { oidc: { issuer: name, subject: 'job' } }, allow },
    },
  ];
}
