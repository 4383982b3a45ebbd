/** The one way from the hub to a cluster's API server. Token checks, sync runs and the proxy all go through it. */
import { toCaBundlePem } from '../../platform/outbound/ca-bundle.ts';
import type { Outbound } from '../../platform/outbound/outbound.ts';
import type { StreamClient } from '../../platform/outbound/stream-client.ts';
import { createKubernetesApi, KUBERNETES_REQUEST_LIMITS, type KubernetesApi } from '../kubernetes/api.ts';
import type { Cluster } from './schema.ts';

interface ClusterApiOptions {
  token: string;
  signal?: AbortSignal;
  /** The timeout of each request. Default: 30 s. */
  timeoutMs?: number;
}

/** Streams requests to an API server. It adds no credentials, and each request's path is relative to `basePath`. */
export interface ClusterStreamClient extends StreamClient {
  origin: string;
  /** The path of the server's URL, without a trailing slash. It is empty unless the server is behind a gateway. */
  basePath: string;
}

/** Returns a client for JSON requests that authenticate with the bearer token `options.token`. */
export function openClusterApi(outbound: Outbound, cluster: Cluster, options: ClusterApiOptions): KubernetesApi {
  const { token, signal, timeoutMs = KUBERNETES_REQUEST_LIMITS.timeoutMs } = options;
  const { server, ca } = getClusterEndpoint(cluster);
  const baseUrl = removeTrailingSlashes(server);
  const requestOptions = { ...KUBERNETES_REQUEST_LIMITS, timeoutMs, signal, ca };
  return createKubernetesApi(
    ({ method, path, headers, body }) =>
      outbound.request(baseUrl + path, {
        ...requestOptions,
        method,
        headers: { ...headers, authorization: `Bearer ${token}` },
        body,
      }),
    (text) => text.replaceAll(token, '[token]'),
  );
}

/** Each client has a connection pool of its own, so the caller should cache it. */
export async function openClusterStreamClient(outbound: Outbound, cluster: Cluster): Promise<ClusterStreamClient> {
  const { createStreamClient } = await import('../../platform/outbound/stream-client.ts');
  const { server, ca } = getClusterEndpoint(cluster);
  const url = new URL(server);
  const basePath = removeTrailingSlashes(url.pathname);
  const client = createStreamClient(outbound, url, ca);
  return {
    origin: url.origin,
    basePath,
    sendRequest: (request) => client.sendRequest({ ...request, path: basePath + request.path }),
  };
}

/** Returns the URL of a cluster's API server, and its CAs as PEM. Without `ca`, the system's roots are trusted. */
function getClusterEndpoint({ spec: { server = '', caBundle } }: Cluster): { server: string; ca?: string } {
  return { server, ca: caBundle ? toCaBundlePem(caBundle) : undefined };
}

function removeTrailingSlashes(text: string): string {
  return text.replace(/\/+$/, '');
}
