import {
  createInvalidKeyError,
  createMalformedResponseError,
  createNoSuchVersionError,
  createUnexpectedStatusError,
} from '../providers/errors.ts';
import type { ProviderConfigs } from '../providers/schema.ts';
import type { Secret, StoreClient, StoreContext } from '../providers/store-client.ts';
import { parseResponseBody, trimTrailingSlashes } from './http.ts';
import { createOAuthSession, type OAuthGrant } from './oauth.ts';

interface KeyVaultResponse {
  value: string;
  cer: string;
  key: object;
  error: { code?: string };
}

interface ObjectType {
  collection: string;
  notFoundCode: string;
  getContent(body: Partial<KeyVaultResponse>): Secret | undefined;
}

const SERVICE_NAME = 'Key Vault';
const KEY_PATTERN = /^(?:(?<prefix>secret|cert|key)\/)?(?<name>[a-zA-Z0-9-]{1,127})$/;

const CLOUD_URLS = {
  PublicCloud: { login: 'https://login.microsoftonline.com', resource: 'https://vault.azure.net' },
  USGovernmentCloud: { login: 'https://login.microsoftonline.us', resource: 'https://vault.usgovcloudapi.net' },
  ChinaCloud: { login: 'https://login.chinacloudapi.cn', resource: 'https://vault.azure.cn' },
};

/** ESO's key prefixes select a secret's text, a certificate as DER, or a public key as a JWK. */
const OBJECT_TYPES_BY_PREFIX = {
  secret: { collection: 'secrets', notFoundCode: 'SecretNotFound', getContent: ({ value }) => value },
  cert: {
    collection: 'certificates',
    notFoundCode: 'CertificateNotFound',
    getContent: ({ cer }) => cer && Buffer.from(cer, 'base64'),
  },
  key: { collection: 'keys', notFoundCode: 'KeyNotFound', getContent: ({ key }) => key && JSON.stringify(key) },
} satisfies Record<string, ObjectType>;

export function createAzureClient(config: ProviderConfigs['azurekv'], context: StoreContext): StoreClient {
  const session = createOAuthSession(buildGrant(config, context), context);
  const vaultUrl = trimTrailingSlashes(config.vaultUrl);

  return {
    async readSecret(key, version = '') {
      const { prefix = 'secret', name } = KEY_PATTERN.exec(key)?.groups ?? {};
      if (!name) {
        throw createInvalidKeyError(
          `must be letters, digits and "-" in ${SERVICE_NAME}, after secret/, cert/ or key/ if any`,
        );
      }
      // Any other text in that segment of the URL would name an operation, such as `versions`.
      if (version && !/^[0-9a-f]{32}$/i.test(version)) throw createNoSuchVersionError();
      const objectType = OBJECT_TYPES_BY_PREFIX[prefix as keyof typeof OBJECT_TYPES_BY_PREFIX];

      const response = await session.fetchUrl(
        `${vaultUrl}/${objectType.collection}/${name}/${version}?api-version=7.4`,
      );
      const body = parseResponseBody<KeyVaultResponse>(response);
      if (response.status === 404 && body.error?.code === objectType.notFoundCode) return undefined;
      if (response.status !== 200) throw createUnexpectedStatusError(SERVICE_NAME, response.status);
      const secret = objectType.getContent(body);
      if (secret === undefined) throw createMalformedResponseError(SERVICE_NAME);
      return secret;
    },
    checkConnection: session.getToken,
  };
}

function buildGrant(config: ProviderConfigs['azurekv'], { getCredential }: StoreContext): OAuthGrant {
  const { environmentType = 'PublicCloud', customCloudConfig, authSecretRef } = config;
  const cloudUrls = CLOUD_URLS[environmentType === 'AzureStackCloud' ? 'PublicCloud' : environmentType];
  const loginUrl = trimTrailingSlashes(customCloudConfig?.activeDirectoryEndpoint ?? cloudUrls.login);
  const resourceUrl = trimTrailingSlashes(customCloudConfig?.keyVaultEndpoint ?? cloudUrls.resource);
  const tenantId = config.tenantId ?? (authSecretRef.tenantId ? getCredential(authSecretRef.tenantId) : '');
  return {
    serviceName: 'Microsoft Entra ID',
    tokenUrl: `${loginUrl}/${encodeURIComponent(tenantId)}/oauth2/v2.0/token`,
    buildForm: async () => ({
      grant_type: 'client_credentials',
      client_id: getCredential(authSecretRef.clientId),
      client_secret: getCredential(authSecretRef.clientSecret),
      scope: `${resourceUrl}/.default`,
    }),
  };
}
