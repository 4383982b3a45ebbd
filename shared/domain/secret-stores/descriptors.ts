/**
 * Everything that differs between providers, except their schemas. A provider is one schema in providers/schema.ts and
 * one descriptor here, and the compiler rejects either one without the other.
 *
 * The two are separate modules because their importers differ. The broker loads this module at its cold start, so it
 * imports only the types of the schemas, and loads each adapter with its SDK on first use. Clients load the schemas,
 * which therefore must not import this module.
 */
import { createStoreError } from './providers/errors.ts';
import type { Provider, ProviderConfigs, ProviderName } from './providers/schema.ts';
import type { StoreClient, StoreContext } from './providers/store-client.ts';

/** No member is optional, so that a new provider inherits no default. */
export interface ProviderDescriptor<Config> {
  /** Whether `/db` and `db` name the same secret, which authorization must then take into account. */
  ignoresLeadingSlash: boolean;
  /** Whether the provider works only under `fleetgate serve --secrets-dir`. */
  requiresSecretsDirectory: boolean;
  /** Returns the URLs that admission checks against the outbound policy, by the path of their field in `config`. */
  getOutboundUrls(config: Config): Record<string, string | undefined>;
  /**
   * Names the server that receives the store's credentials, or the tokens that they are exchanged for. The text is in
   * stored encryption contexts, so changing it makes existing credentials unusable.
   */
  getCredentialServer(config: Config): string;
  /** Returns `config` with the `namespace` of a reference to a ClusterSecretStore as a default, if it has a use for it. */
  applyDefaultNamespace(config: Config, namespace: string | undefined): Config;
  createClient(config: Config, context: StoreContext): Promise<StoreClient>;
}

export type ProviderDescriptors = { [Name in ProviderName]: ProviderDescriptor<ProviderConfigs[Name]> };

const getOrigin = (url: string) => new URL(url).origin;

const PROVIDER_DESCRIPTORS: ProviderDescriptors = {
  aws: {
    ignoresLeadingSlash: false,
    requiresSecretsDirectory: false,
    getOutboundUrls: () => ({}),
    // AWS keys only sign requests, so no server receives them.
    getCredentialServer: () => 'aws',
    applyDefaultNamespace: (config) => config,
    createClient: async (config, context) =>
      config.service === 'ParameterStore'
        ? (await import('./adapters/parameter-store.ts')).createParameterStoreClient(config, context)
        : (await import('./adapters/secrets-manager.ts')).createSecretsManagerClient(config, context),
  },

  vault: {
    ignoresLeadingSlash: true,
    requiresSecretsDirectory: false,
    getOutboundUrls: ({ server }) => ({ server }),
    getCredentialServer: ({ server }) => getOrigin(server),
    applyDefaultNamespace: (config) => config,
    createClient: async (config, context) => (await import('./adapters/vault.ts')).createVaultClient(config, context),
  },

  kubernetes: {
    ignoresLeadingSlash: false,
    requiresSecretsDirectory: false,
    getOutboundUrls: ({ server }) => ({ 'server.url': server.url }),
    getCredentialServer: ({ server }) => getOrigin(server.url),
    applyDefaultNamespace: (config, namespace) => ({ ...config, remoteNamespace: config.remoteNamespace ?? namespace }),
    createClient: async (config, context) =>
      (await import('./adapters/kubernetes.ts')).createKubernetesSecretsClient(config, context),
  },

  gcpsm: {
    ignoresLeadingSlash: false,
    requiresSecretsDirectory: false,
    getOutboundUrls: ({ endpoint }) => ({ endpoint }),
    getCredentialServer: ({ endpoint }) => getOrigin(endpoint ?? 'https://googleapis.com'),
    applyDefaultNamespace: (config) => config,
    createClient: async (config, context) => (await import('./adapters/gcp.ts')).createGcpClient(config, context),
  },

  azurekv: {
    ignoresLeadingSlash: false,
    requiresSecretsDirectory: false,
    getOutboundUrls: ({ vaultUrl, customCloudConfig }) => ({
      vaultUrl,
      'customCloudConfig.activeDirectoryEndpoint': customCloudConfig?.activeDirectoryEndpoint,
    }),
    getCredentialServer({ vaultUrl, customCloudConfig }) {
      if (!customCloudConfig) return getOrigin(vaultUrl);
      return `${getOrigin(vaultUrl)}+${getOrigin(customCloudConfig.activeDirectoryEndpoint)}`;
    },
    applyDefaultNamespace: (config) => config,
    createClient: async (config, context) => (await import('./adapters/azure.ts')).createAzureClient(config, context),
  },

  directory: {
    ignoresLeadingSlash: true,
    requiresSecretsDirectory: true,
    getOutboundUrls: () => ({}),
    // The schema has no field that references a credential, so none is ever bound to this name.
    getCredentialServer: () => 'directory',
    applyDefaultNamespace: (config) => config,
    async createClient(_config, { secretsDir }) {
      if (!secretsDir) {
        throw createStoreError('store-misconfigured', 'a directory store needs `fleetgate serve --secrets-dir`');
      }
      return (await import('./adapters/directory.ts')).createDirectoryClient(secretsDir);
    },
  },
};

const PROVIDER_NAMES = Object.keys(PROVIDER_DESCRIPTORS) as ProviderName[];

interface ResolvedProvider {
  name: ProviderName;
  /** The value of the provider's one field, to pass to the methods of `descriptor`. */
  config: object;
  descriptor: ProviderDescriptor<object>;
}

export function resolveProvider(provider: Provider): ResolvedProvider {
  for (const name of PROVIDER_NAMES) {
    const config = provider[name];
    if (config) return { name, config, descriptor: PROVIDER_DESCRIPTORS[name] };
  }
  throw createStoreError('store-misconfigured', `spec.provider has none of ${PROVIDER_NAMES.join(', ')}`);
}
