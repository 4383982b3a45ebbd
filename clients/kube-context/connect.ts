import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import {
  createKubernetesApi,
  KUBERNETES_REQUEST_LIMITS,
  type KubernetesApi,
} from '../../shared/domain/kubernetes/api.ts';
import { FleetgateError } from '../../shared/platform/errors/fleetgate-error.ts';
import { sendBufferedRequest } from '../../shared/platform/outbound/buffered-request.ts';
import { toCaBundlePem } from '../../shared/platform/outbound/ca-bundle.ts';
import { describeConnectionFailure } from '../../shared/platform/outbound/outbound.ts';
import type { KubeContext } from './kube-context.ts';

const ROOT_CA_PATH = '/api/v1/namespaces/kube-system/configmaps/kube-root-ca.crt';

export interface ConnectedContext {
  api: KubernetesApi;
  server: string;
  /** The server's CAs as PEM. It is absent if the system's roots verify the server. */
  ca?: string;
}

/** Connects to a cluster with the user's kubeconfig. The credential plugin runs once, so use it for one command only. */
export async function connectContext({ server, getRequestOptions }: KubeContext): Promise<ConnectedContext> {
  const options = await getRequestOptions();
  const api = createContextApi(server, options);
  // The hub always verifies certificates. If the kubeconfig does not, the hub needs the CA that the cluster's pods use.
  const ca = options.rejectUnauthorized === false ? await fetchRootCa(api) : options.ca?.toString();
  return { api, server, ca: ca && toCaBundlePem(ca) };
}

/** Requests use the agent of `options`, which implements the kubeconfig's TLS settings and `proxy-url`. */
export function createContextApi(server: string, options: RequestOptions): KubernetesApi {
  const agent = Object.assign(options.agent as Agent, { keepAlive: true });
  const credentialHeaders = options.headers as OutgoingHttpHeaders | undefined;
  return createKubernetesApi(async (request) => {
    const { method, path, body } = request;
    const url = new URL(server + path);
    // The wildcard is for the server's signing keys, whose type is `application/jwk-set+json`.
    const headers = { ...request.headers, accept: 'application/json, */*', ...credentialHeaders };
    try {
      return await sendBufferedRequest(url, agent, { ...KUBERNETES_REQUEST_LIMITS, method, headers, body });
    } catch (cause) {
      const description = describeConnectionFailure(cause, "the kubeconfig's certificate-authority");
      throw new FleetgateError('UpstreamFailed', `cannot reach ${server}: ${description}`, { cause });
    }
  });
}

async function fetchRootCa(api: KubernetesApi): Promise<string | undefined> {
  const configMap = await api.request<{ data?: Record<string, string> }>('GET', ROOT_CA_PATH);
  return configMap.data?.['ca.crt'];
}
