import { TOKEN_HEADER } from '../../../shared/domain/federation/protocol.ts';
import { ESO_API_VERSION } from '../../../shared/domain/secret-stores/schema.ts';

interface WebhookStoreOptions {
  namespace: string;
  name: string;
  hubUrl: string;
  /** The hub's CA bundle in PEM format. */
  ca?: string;
  exposedStoreName: string;
  tokenSecretName: string;
}

export interface ExternalSecretOptions {
  name: string;
  key: string;
  /** An empty array selects every field of the secret. An entry without `property` selects the secret's whole value. */
  entries: { secretKey: string; property?: string }[];
}

/** Builds a SecretStore, and not a ClusterSecretStore, so that no other namespace can fetch with this identity. */
export function buildWebhookStore(options: WebhookStoreOptions) {
  const { namespace, name, hubUrl, ca, exposedStoreName, tokenSecretName } = options;
  // ESO query-escapes the key in the URL, so the broker reads the key from the body.
  const bodyFields = ['key', 'property', 'version'].map((field) => `"${field}": {{ .remoteRef.${field} | toJson }}`);
  const webhook = {
    url: `${hubUrl}/secretstore/${exposedStoreName}/secrets/{{ .remoteRef.key }}`,
    method: 'POST',
    timeout: '30s',
    headers: { 'Content-Type': 'application/json', [TOKEN_HEADER]: '{{ .auth.token | trim }}' },
    body: `{"remoteRef": { ${bodyFields.join(', ')} } }`,
    result: { jsonPath: '$.value' },
    secrets: [{ name: 'auth', secretRef: { name: tokenSecretName, key: 'token' } }],
    ...(ca && { caBundle: btoa(ca) }),
  };
  return {
    apiVersion: ESO_API_VERSION,
    kind: 'SecretStore',
    metadata: { name, namespace },
    spec: { provider: { webhook } },
  };
}

export function buildExternalSecret(store: WebhookStoreOptions, { name, key, entries }: ExternalSecretOptions) {
  const data = entries.map(({ secretKey, property }) => ({
    secretKey,
    remoteRef: { key, ...(property && { property }) },
  }));
  return {
    apiVersion: ESO_API_VERSION,
    kind: 'ExternalSecret',
    metadata: { name, namespace: store.namespace },
    spec: {
      refreshInterval: '15m',
      secretStoreRef: { kind: 'SecretStore', name: store.name },
      target: { name },
      ...(data.length > 0 ? { data } : { dataFrom: [{ extract: { key } }] }),
    },
  };
}
