import { createCredentialCache, type ExpiringValue } from '../../../platform/cache/credential-cache.ts';
import type { OutboundResponse } from '../../../platform/outbound/outbound.ts';
import { createStoreError, createUnexpectedStatusError } from '../providers/errors.ts';
import type { StoreContext } from '../providers/store-client.ts';
import { parseResponseBody, STORE_TIMEOUT_MS } from './http.ts';

export interface OAuthGrant {
  /** The name of the token service in error messages. */
  serviceName: string;
  tokenUrl: string;
  buildForm(): Promise<Record<string, string>>;
}

interface TokenResponse {
  access_token: string;
  expires_in: number | string;
}

const DEFAULT_TOKEN_LIFETIME_SECONDS = 300;

/** Sends GET requests with an OAuth access token, which is cached until it nears its expiry or is rejected. */
export function createOAuthSession(
  { serviceName, tokenUrl, buildForm }: OAuthGrant,
  { clock, outbound }: StoreContext,
) {
  async function requestToken(): Promise<ExpiringValue<string>> {
    const response = await outbound.request(tokenUrl, {
      method: 'POST',
      headers: { 'content-type': 'application/x-www-form-urlencoded' },
      body: new URLSearchParams(await buildForm()).toString(),
      timeoutMs: STORE_TIMEOUT_MS,
    });
    if (response.status >= 429) throw createUnexpectedStatusError(serviceName, response.status);
    const { access_token: token, expires_in: expiresIn } = parseResponseBody<TokenResponse>(response);
    if (!token) {
      throw createStoreError('store-refused', `${serviceName} rejected the broker's login (${response.status})`);
    }
    const lifetimeSeconds = Number(expiresIn) || DEFAULT_TOKEN_LIFETIME_SECONDS;
    return { value: token, expiresAt: clock.now() + lifetimeSeconds * 1000 };
  }

  const tokenCache = createCredentialCache(requestToken, clock);

  async function sendWithCachedToken(url: string): Promise<OutboundResponse> {
    const token = await tokenCache.get();
    const headers = { authorization: `Bearer ${token}`, accept: 'application/json' };
    const response = await outbound.request(url, { headers, timeoutMs: STORE_TIMEOUT_MS });
    if (response.status === 401) tokenCache.discardValue(token);
    return response;
  }

  /** After a 401 it retries once, with a new token. */
  async function fetchUrl(url: string): Promise<OutboundResponse> {
    const response = await sendWithCachedToken(url);
    return response.status === 401 ? sendWithCachedToken(url) : response;
  }

  return { fetchUrl, getToken: tokenCache.get };
}
