import type { Agent, OutgoingHttpHeaders } from 'node:http';
import { DEFAULT_AUDIENCE } from '../../shared/domain/federation/protocol.ts';
import { parseServiceAccount } from '../../shared/domain/federation/workload.ts';
import type { ExpiringValue } from '../../shared/platform/cache/credential-cache.ts';
import { getErrorMessage } from '../../shared/platform/errors/fleetgate-error.ts';
import { loadKubeContext } from '../kube-context/kube-context.ts';
import { FedclientError } from './errors.ts';
import { describeErrorResponse, requestJson } from './http.ts';

export interface KubeTokenOptions {
  /** The ServiceAccount, as `namespace/name`. */
  serviceAccount: string;
  audience?: string;
  /** The token's lifetime. The API server may shorten it, and rejects less than 600. Default: 3600. */
  ttlSeconds?: number;
  /** The path of a kubeconfig. Default: `KUBECONFIG`, else `~/.kube/config`, else the pod's own ServiceAccount. */
  kubeconfig?: string;
  context?: string;
}

interface TokenRequestStatus {
  token?: string;
  expirationTimestamp?: string;
}

const DEFAULT_TTL_SECONDS = 3600;

/** Requests a token for `options.serviceAccount` from the TokenRequest API. */
export async function mintToken(options: KubeTokenOptions, signal?: AbortSignal): Promise<ExpiringValue<string>> {
  const { serviceAccount, audience = DEFAULT_AUDIENCE, ttlSeconds = DEFAULT_TTL_SECONDS } = options;
  const account = parseServiceAccount(serviceAccount);
  if (!account) throw new FedclientError('the ServiceAccount must have the form namespace/name');

  const { server, request } = await loadConnection(options).catch((cause) => {
    throw new FedclientError(getErrorMessage(cause), { cause });
  });
  const namespace = encodeURIComponent(account.namespace);
  const name = encodeURIComponent(account.name);
  const url = new URL(`${server}/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`);
  const json = { spec: { audiences: [audience], expirationSeconds: ttlSeconds } };
  const response = await requestJson(url, { ...request, json, signal });

  const { token, expirationTimestamp = '' } = (response.fields.status ?? {}) as TokenRequestStatus;
  if (token) return { value: token, expiresAt: Date.parse(expirationTimestamp) };
  const { message, transient } = describeErrorResponse(
    `cannot mint a token for ${serviceAccount}: the API server`,
    response,
  );
  throw new FedclientError(message, { transient });
}

/** The kubeconfig is read again for each token, because its credential may have been rotated. */
async function loadConnection(options: KubeTokenOptions) {
  const { server, getRequestOptions } = loadKubeContext(options);
  const { agent, headers } = await getRequestOptions();
  return { server, request: { connection: agent as Agent, headers: headers as OutgoingHttpHeaders } };
}
