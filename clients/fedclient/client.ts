import pRetry from 'p-retry';
import { type RemoteRef, TOKEN_HEADER } from '../../shared/domain/federation/protocol.ts';
import { FedclientError } from './errors.ts';
import { describeErrorResponse, requestJson } from './http.ts';
import type { TokenSource } from './token-sources.ts';

export interface FedclientOptions {
  /** The hub's URL. */
  server: string;
  token: TokenSource;
  /** A PEM bundle of CA certificates, which replaces the system's roots. */
  ca?: string;
  /** A PEM client certificate, for stores that require one. */
  cert?: string;
  /** The PEM private key of `cert`. */
  key?: string;
  /** Disables certificate verification, and allows http to any host. It is for development only. */
  insecure?: boolean;
  /** The maximum number of retries after a transient failure. Default: 0. */
  retries?: number;
  /** The delay before the first retry. It doubles with each retry, up to 30 s. Default: 1 s. */
  retryDelayMs?: number;
  /** The timeout of each request to the broker. Default: 30 s. */
  timeoutMs?: number;
  onRetry?(error: FedclientError): void;
}

export interface SecretReference extends RemoteRef {
  store: string;
}

export interface Fedclient {
  /** Returns the exact bytes of the secret, or throws a `FedclientError`. */
  fetchSecret(reference: SecretReference, signal?: AbortSignal): Promise<Buffer>;
}

const DEFAULT_RETRY_DELAY_MS = 1000;
const MAX_RETRY_DELAY_MS = 30_000;
const LOOPBACK_HOSTNAME = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export function createFedclient(options: FedclientOptions): Fedclient {
  const {
    token: tokenSource,
    insecure = false,
    retries = 0,
    retryDelayMs = DEFAULT_RETRY_DELAY_MS,
    timeoutMs,
  } = options;
  const baseUrl = parseServerUrl(options.server, insecure);
  const connection = { ca: options.ca, cert: options.cert, key: options.key, rejectUnauthorized: !insecure };

  async function requestSecret({ store, key, property, version }: SecretReference, signal?: AbortSignal) {
    const token = await tokenSource.get(signal);
    const url = new URL(`${baseUrl}/secretstore/${encodeURIComponent(store)}/secrets/${encodeURIComponent(key)}`);
    const headers = { [TOKEN_HEADER]: token };
    const json = { remoteRef: { key, property, version } };
    const response = await requestJson(url, { connection, headers, json, timeoutMs, signal });
    if (response.status === 200) return decodeSecret(response.fields, baseUrl);

    if (response.status === 401) tokenSource.discard?.(token);
    const { message, transient } = describeErrorResponse('the broker', response, token);
    throw new FedclientError(message, { status: response.status, transient });
  }

  return {
    fetchSecret: (reference, signal) =>
      pRetry(() => requestSecret(reference, signal), {
        retries,
        signal,
        minTimeout: retryDelayMs,
        maxTimeout: Math.max(retryDelayMs, MAX_RETRY_DELAY_MS),
        shouldRetry({ error }) {
          if (!(error instanceof FedclientError && error.transient)) return false;
          options.onRetry?.(error);
          return true;
        },
      }),
  };
}

function decodeSecret({ value, encoding }: Record<string, unknown>, baseUrl: string): Buffer {
  const isKnownEncoding = encoding === undefined || encoding === 'base64';
  if (typeof value === 'string' && isKnownEncoding) return Buffer.from(value, encoding);
  throw new FedclientError(`the response from ${baseUrl} contains no secret; check that it is a Fleetgate hub`);
}

/** Validates `server`, and returns it without trailing slashes. The errors omit it, since it may contain a password. */
function parseServerUrl(server: string, insecure: boolean): string {
  const url = URL.canParse(server) ? new URL(server) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new FedclientError('the server must be a URL such as https://hub.example.com');
  }
  if (url.protocol === 'http:' && !insecure && !LOOPBACK_HOSTNAME.test(url.hostname)) {
    throw new FedclientError('the server must use https, or the token and the secret would be sent unencrypted');
  }
  return url.href.replace(/\/+$/, '');
}
