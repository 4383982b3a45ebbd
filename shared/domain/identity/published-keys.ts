import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import { toCaBundlePem } from '../../platform/outbound/ca-bundle.ts';
import type { Outbound, OutboundResponse } from '../../platform/outbound/outbound.ts';
import type { TrustedIssuer } from './trust.ts';

type KeySource = Pick<TrustedIssuer, 'issuerURL' | 'jwksURL' | 'caBundle'>;
type JsonObject = Record<string, unknown>;

/** This timeout covers the discovery request and the JWKS request together. */
const DEFAULT_TIMEOUT_MS = 4000;
const MAX_RESPONSE_BYTES = 2 ** 20;
const MAX_QUOTED_LENGTH = 200;

/** Fetches the issuer's OpenID configuration. That of a cluster has little more than `issuer` and `jwks_uri`. */
export function fetchDiscoveryDocument(
  outbound: Outbound,
  source: KeySource,
  timeoutMs = DEFAULT_TIMEOUT_MS,
): Promise<JsonObject> {
  return createIssuerClient(outbound, source, timeoutMs).fetchConfiguration();
}

/** Fetches the keys that an issuer currently publishes. Throws `UpstreamFailed` with the cause. */
export async function fetchPublishedKeys(outbound: Outbound, source: KeySource): Promise<JsonObject[]> {
  const client = createIssuerClient(outbound, source, DEFAULT_TIMEOUT_MS);
  const url = source.jwksURL ?? (await client.fetchConfiguration()).jwks_uri;
  if (typeof url !== 'string' || !URL.canParse(url)) {
    throw createUpstreamError(`discovery at ${source.issuerURL} has no jwks_uri`);
  }
  const { keys } = await client.fetchObject(url);
  if (Array.isArray(keys) && keys.every((key) => key?.constructor === Object)) return keys;
  throw createUpstreamError(`the response from ${url} is not a JSON Web Key Set`);
}

/** All the requests of one client share `timeoutMs`, which starts when the client is created. */
function createIssuerClient(outbound: Outbound, { issuerURL, caBundle }: KeySource, timeoutMs: number) {
  const signal = AbortSignal.timeout(timeoutMs);

  async function fetchObject(url: string): Promise<JsonObject> {
    const response = await outbound
      .request(url, {
        // An API server responds with 406 to a request for its keys that accepts only application/json.
        headers: { accept: 'application/json, application/jwk-set+json', 'user-agent': 'fleetgate' },
        ca: caBundle && toCaBundlePem(caBundle),
        maxBytes: MAX_RESPONSE_BYTES,
        signal,
      })
      .catch((cause) => {
        if (!signal.aborted) throw cause;
        // The error of an aborted request does not say that the cause was a timeout.
        const message = `cannot reach ${new URL(url).origin}: no response within ${timeoutMs / 1000} s`;
        throw new FleetgateError('UpstreamFailed', message, { reason: 'unreachable', cause });
      });
    return parseResponse(url, response);
  }

  async function fetchConfiguration(): Promise<JsonObject> {
    const url = `${issuerURL?.replace(/\/$/, '')}/.well-known/openid-configuration`;
    const configuration = await fetchObject(url);
    if (configuration.issuer === issuerURL) return configuration;
    const actualIssuer = JSON.stringify(configuration.issuer ?? null).slice(0, MAX_QUOTED_LENGTH);
    throw createUpstreamError(`${url} names the issuer ${actualIssuer}, and issuerURL must be exactly that`);
  }

  return { fetchObject, fetchConfiguration };
}

function parseResponse(url: string, { status, body }: OutboundResponse): JsonObject {
  if (status === 401 || status === 403) {
    throw createUpstreamError(`${url} answered ${status}; allow anonymous reads of it, or set the keys inline as jwks`);
  }
  if (status !== 200) throw createUpstreamError(`${url} answered ${status}`);
  try {
    // The spread turns a JSON value that is not an object, such as null, into an object.
    return { ...JSON.parse(new TextDecoder().decode(body)) };
  } catch {
    throw createUpstreamError(`the response from ${url} is not JSON`);
  }
}

function createUpstreamError(message: string): FleetgateError {
  return new FleetgateError('UpstreamFailed', message);
}
