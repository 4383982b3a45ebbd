import {
  createInvalidKeyError,
  createMalformedResponseError,
  createNoSuchVersionError,
  createStoreError,
  createUnexpectedStatusError,
} from '../providers/errors.ts';
import type { ProviderConfigs } from '../providers/schema.ts';
import type { StoreClient, StoreContext } from '../providers/store-client.ts';
import { parseResponseBody, STORE_TIMEOUT_MS, trimTrailingSlashes } from './http.ts';
import { getTrustedCas } from './tls.ts';

/** The fields that are read from a Secret, a Status, a Namespace or a SelfSubjectAccessReview. */
interface ApiResponseBody {
  kind: string;
  data: Record<string, string>;
  details: { kind?: string; name?: string };
  status: { phase?: string; allowed?: boolean };
}

const SERVICE_NAME = 'the API server';

/** Keys are the names of the Secrets in one namespace. */
export function createKubernetesSecretsClient(
  config: ProviderConfigs['kubernetes'],
  context: StoreContext,
): StoreClient {
  const { server, auth, remoteNamespace: namespace = 'default' } = config;
  const { outbound, getCredential } = context;
  const baseUrl = trimTrailingSlashes(server.url);
  const requestOptions = {
    ca: getTrustedCas(server, context),
    ...(auth.cert && { cert: getCredential(auth.cert.clientCert), key: getCredential(auth.cert.clientKey) }),
    headers: {
      accept: 'application/json',
      'content-type': 'application/json',
      ...(auth.token && { authorization: `Bearer ${getCredential(auth.token.bearerToken)}` }),
    },
    timeoutMs: STORE_TIMEOUT_MS,
  };

  async function callApi(path: string, body?: object) {
    const options = body ? { ...requestOptions, method: 'POST', body: JSON.stringify(body) } : requestOptions;
    const response = await outbound.request(baseUrl + path, options);
    return { statusCode: response.status, body: parseResponseBody<ApiResponseBody>(response) };
  }

  function reviewSecretAccess(scope: { name?: string; namespace?: string }) {
    return callApi('/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', {
      spec: { resourceAttributes: { verb: 'get', resource: 'secrets', ...scope } },
    });
  }

  /** The API server also reports a Secret as not found when its namespace does not exist. */
  async function assertNamespaceExists(secretName?: string): Promise<void> {
    const { statusCode, body } = await callApi(`/api/v1/namespaces/${namespace}`);
    if (statusCode === 200 && body.status?.phase === 'Active') return;
    if (statusCode === 200 || statusCode === 404) {
      throw createStoreError('store-misconfigured', `there is no namespace ${namespace}`);
    }
    if (statusCode !== 403) throw createUnexpectedStatusError(SERVICE_NAME, statusCode);

    // A permission that is not cluster-wide comes from a RoleBinding, which can exist only if the namespace does.
    const clusterWideReview = await reviewSecretAccess({ name: secretName });
    if (clusterWideReview.body.status?.allowed === false) return;
    throw createStoreError(
      'store-misconfigured',
      `cannot tell a missing Secret from a missing namespace; let the store's account get namespace ${namespace}`,
    );
  }

  return {
    async readSecret(name, version) {
      if (version) throw createNoSuchVersionError('a Kubernetes Secret has no versions');
      if (/[/%]/.test(name)) throw createInvalidKeyError('must be the name of a Secret, without "/" or "%"');
      const { statusCode, body } = await callApi(`/api/v1/namespaces/${namespace}/secrets/${encodeURIComponent(name)}`);
      if (statusCode === 404 && body.details?.kind === 'secrets' && body.details.name === name) {
        await assertNamespaceExists(name);
        return undefined;
      }
      if (statusCode !== 200) throw createUnexpectedStatusError(SERVICE_NAME, statusCode);
      if (body.kind !== 'Secret') throw createMalformedResponseError(SERVICE_NAME);
      return new Map(Object.entries(body.data ?? {}).map(([key, value]) => [key, Buffer.from(value, 'base64')]));
    },

    async checkConnection() {
      // A denial does not fail the check, because the account may be limited to Secrets with certain names.
      const { statusCode } = await reviewSecretAccess({ namespace });
      if (statusCode !== 201) throw createUnexpectedStatusError(SERVICE_NAME, statusCode);
      await assertNamespaceExists();
    },
  };
}
