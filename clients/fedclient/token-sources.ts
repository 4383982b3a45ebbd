import { readFileSync } from 'node:fs';
import { DEFAULT_AUDIENCE } from '../../shared/domain/federation/protocol.ts';
import { createCredentialCache } from '../../shared/platform/cache/credential-cache.ts';
import { decodeText } from '../../shared/platform/documents/decode-text.ts';
import { getErrorMessage } from '../../shared/platform/errors/fleetgate-error.ts';
import { FedclientError } from './errors.ts';
import { describeErrorResponse, requestJson } from './http.ts';
import type { KubeTokenOptions } from './mint-token.ts';

export const DEFAULT_TOKEN_FILE = '/var/run/secrets/federation/token';

const PRINTABLE_ASCII_WITHOUT_SPACES = /^[!-~]+$/;

export interface TokenSource {
  /** The client calls this for each request. */
  get(signal?: AbortSignal): Promise<string>;
  /** The client calls this when the broker rejects `token`, so that a source with a cache can evict it. */
  discard?(token: string): void;
}

/** Reads the file at `path` for each request, so that a token that the kubelet rotates is always current. */
export function fileToken(path = DEFAULT_TOKEN_FILE): TokenSource {
  return { get: async () => parseToken(readTokenFile(path), `the token file ${path}`) };
}

/** Always supplies `token`. Error messages refer to it as `origin`. */
export function staticToken(token: string, origin = 'the token'): TokenSource {
  return { get: async () => parseToken(token, origin) };
}

/** Mints a ServiceAccount token with the TokenRequest API, caches it in memory, and renews it before it expires. */
export function kubeToken(options: KubeTokenOptions): TokenSource {
  let latestSignal: AbortSignal | undefined;
  const tokenCache = createCredentialCache(async () => {
    // The import is dynamic because the Kubernetes library takes longer to initialize than a whole run without it.
    const { mintToken } = await import('./mint-token.ts');
    return mintToken(options, latestSignal);
  });
  return {
    discard: tokenCache.discardValue,
    get(signal) {
      latestSignal = signal;
      return tokenCache.get();
    },
  };
}

/** Supplies the OIDC token of a GitHub Actions job. It expires within minutes, so each request gets a new one. */
export function githubActionsToken(audience = DEFAULT_AUDIENCE, environment = process.env): TokenSource {
  return {
    async get(signal) {
      const requestUrl = environment.ACTIONS_ID_TOKEN_REQUEST_URL ?? '';
      const requestToken = environment.ACTIONS_ID_TOKEN_REQUEST_TOKEN;
      if (!URL.canParse(requestUrl) || !requestToken) {
        throw new FedclientError('this GitHub Actions job cannot request a token; set `permissions: id-token: write`');
      }
      const url = new URL(requestUrl);
      url.searchParams.set('audience', audience);
      const response = await requestJson(url, { headers: { authorization: `Bearer ${requestToken}` }, signal });
      if (response.status === 200 && typeof response.fields.value === 'string') return response.fields.value;
      const { message, transient } = describeErrorResponse("GitHub's token service", response, requestToken);
      throw new FedclientError(message, { transient });
    },
  };
}

function readTokenFile(path: string): string {
  try {
    return decodeText(readFileSync(path));
  } catch (cause) {
    throw new FedclientError(`cannot read the token file: ${getErrorMessage(cause)}`, { cause });
  }
}

function parseToken(text: string, origin: string): string {
  const token = text.trim();
  if (!token) throw new FedclientError(`${origin} is empty`);
  if (!PRINTABLE_ASCII_WITHOUT_SPACES.test(token)) {
    throw new FedclientError(`${origin} must contain one token and nothing else`);
  }
  return token;
}
