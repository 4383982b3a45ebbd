import pRetry from 'p-retry';
import type { ErrorResponse } from '../../shared/api/common.ts';
import type { BodyInput, PathParameter, QueryInput, RouteResponse } from '../../shared/api/route.ts';
import type { ApiRoutes } from '../../shared/api/routes.ts';
import type { ManifestError } from '../../shared/domain/resources/results.ts';
import {
  FleetgateError,
  getCodeForStatus,
  getErrorMessage,
  hasCode,
} from '../../shared/platform/errors/fleetgate-error.ts';
import type { KubernetesStatus } from '../../shared/platform/errors/kubernetes-status.ts';

const DEFAULT_TIMEOUT_MS = 6 * 60_000;

/** The part of `fetch` that the client uses. */
export type Fetch = (
  url: string,
  init: {
    method: string;
    headers: Record<string, string>;
    body?: string | Uint8Array<ArrayBuffer>;
    redirect: 'manual';
    signal: AbortSignal;
  },
) => Promise<{ status: number; text(): Promise<string> }>;

export interface ClientOptions {
  url: string;
  /** A function is called before each request, so that it can refresh the token. */
  token?: string | (() => string | undefined | Promise<string | undefined>);
  fetch?: Fetch;
  /** The timeout of each request. Default: 6 minutes, which outlasts a sync run. */
  timeoutMs?: number;
}

/** A route of shared/api, as `METHOD path`. */
export type RouteSignature = keyof ApiRoutes;

export interface CallOptions<Signature extends RouteSignature> {
  params?: Record<PathParameter<Signature>, string | number>;
  query?: QueryInput<ApiRoutes[Signature]>;
  /** Bytes are sent as they are, and anything else as JSON. */
  body?: BodyInput<ApiRoutes[Signature]> | Uint8Array;
  headers?: Record<string, string>;
  /** Sends no token. */
  anonymous?: boolean;
}

/** The hub responded with an error. */
export class HubError extends FleetgateError {
  /** For `apply`: the manifests that were rejected. */
  readonly problems: ManifestError[];

  constructor(status: number, message: string, problems: ManifestError[] = [], reason?: string) {
    super(getCodeForStatus(status), message, { reason });
    this.problems = problems;
  }
}

export interface HubConnection {
  url: string;
  /** Calls a route, and returns its JSON response. The compiler checks both against the route's schemas. */
  callRoute<S extends RouteSignature>(route: S, options?: CallOptions<S>): Promise<RouteResponse<ApiRoutes[S]>>;
  /** Calls a route, and returns the text of its response. */
  fetchText<S extends RouteSignature>(route: S, options?: CallOptions<S>): Promise<string>;
}

export function createConnection(clientOptions: ClientOptions): HubConnection {
  const { url, token, fetch = globalThis.fetch, timeoutMs = DEFAULT_TIMEOUT_MS } = clientOptions;
  const baseUrl = url.replace(/\/+$/, '');
  const getToken = typeof token === 'function' ? token : () => token;

  async function sendRequest<S extends RouteSignature>(route: S, options: CallOptions<S>): Promise<string> {
    const { params, query, body, headers, anonymous } = options;
    const [method = '', pathTemplate = ''] = route.split(' ');
    const requestUrl = baseUrl + fillPath(pathTemplate, params) + formatQuery(query ?? {});
    const bearerToken = anonymous ? undefined : await getToken();
    const isJson = body !== undefined && !(body instanceof Uint8Array);
    const response = await fetch(requestUrl, {
      method,
      headers: {
        ...(bearerToken && { authorization: `Bearer ${bearerToken}` }),
        ...(isJson && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: isJson ? JSON.stringify(body) : (body as Uint8Array<ArrayBuffer> | undefined),
      redirect: 'manual',
      signal: AbortSignal.timeout(timeoutMs),
    }).catch((cause) => {
      if (cause instanceof FleetgateError) throw cause;
      const message = `cannot reach the hub at ${baseUrl}: ${getErrorMessage(cause.cause ?? cause)}`;
      throw new FleetgateError('Unavailable', message, { cause, reason: 'hub-unreachable' });
    });
    const text = await response.text();
    if (response.status >= 200 && response.status < 300) return text;
    throw parseHubError(baseUrl, response.status, text);
  }

  /** The gateway rejects a throttled request before it has any effect, so only that is safe to repeat. */
  function fetchText<S extends RouteSignature>(route: S, options: CallOptions<S> = {}): Promise<string> {
    return pRetry(() => sendRequest(route, options), {
      retries: 6,
      minTimeout: 200,
      randomize: true,
      shouldRetry: ({ error }) => hasCode(error, 'TooManyRequests'),
    });
  }

  async function callRoute<S extends RouteSignature>(route: S, options?: CallOptions<S>) {
    const body = parseJsonIfValid<RouteResponse<ApiRoutes[S]>>(await fetchText(route, options));
    if (body) return body;
    throw new FleetgateError('Unavailable', `${baseUrl} did not answer with JSON; is it a Fleetgate hub?`);
  }

  return { url: baseUrl, callRoute, fetchText };
}

/** Replaces each `:name` of a path with its escaped value. */
function fillPath(template: string, params: Record<string, string | number> = {}): string {
  return template.replace(/:(\w+)/g, (_, name: string) => {
    const value = String(params[name] ?? '');
    if (/^\.{0,2}$/.test(value)) throw new FleetgateError('Invalid', 'a name is empty or only dots');
    return encodeURIComponent(value);
  });
}

function formatQuery(query: object): string {
  const entries = Object.entries(query).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? `?${new URLSearchParams(entries.map(([name, value]) => [name, String(value)]))}` : '';
}

/** The review API sends a Kubernetes Status, and a gateway's own error may have no JSON at all. */
function parseHubError(baseUrl: string, status: number, text: string): HubError {
  const body =
    parseJsonIfValid<Partial<ErrorResponse> & Partial<Pick<KubernetesStatus, 'kind' | 'details'>>>(text) ?? {};
  const reason = body.kind === 'Status' ? body.details?.causes?.[0]?.reason : body.reason;
  return new HubError(status, body.message ?? `${baseUrl} answered ${status}`, body.problems, reason);
}

function parseJsonIfValid<T>(text: string): T | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
