/** Requests to an OpenID provider. Other modules import this one lazily, because `openid-client` is slow to load. */
import * as oidc from 'openid-client';
import type { LoginIssuer } from '../../shared/domain/identity/login-issuer.ts';
import { FleetgateError, getErrorMessage } from '../../shared/platform/errors/fleetgate-error.ts';
import { createOutbound, describeConnectionFailure } from '../../shared/platform/outbound/outbound.ts';
import { isLoopbackUrl } from '../../shared/platform/outbound/url-policy.ts';
import type { IssuedTokens } from './session.ts';

const TIMEOUT_SECONDS = 8;
const CLOCK_TOLERANCE_SECONDS = 60;
const TRANSIENT_OAUTH_ERRORS = ['server_error', 'temporarily_unavailable', 'slow_down'];

/**
 * Discovers the provider of `client` and runs `operation` with it.
 * A denial by the provider is thrown as `Unauthorized`, and a failure that may be transient as `Unavailable`.
 */
export async function callProvider<T>(
  client: LoginIssuer,
  operation: (provider: oidc.Configuration) => Promise<T>,
): Promise<T> {
  const url = new URL(client.issuerURL);
  try {
    const clientMetadata = { [oidc.clockTolerance]: CLOCK_TOLERANCE_SECONDS };
    const provider = await oidc.discovery(url, client.clientID, clientMetadata, oidc.None(), {
      timeout: TIMEOUT_SECONDS,
      execute: isLoopbackUrl(url) ? [oidc.allowInsecureRequests] : [],
      ...(client.caBundle && { [oidc.customFetch]: createProviderFetch(client.caBundle) }),
    });
    return await operation(provider);
  } catch (error) {
    throw toFleetgateError(error as Error, client);
  }
}

export function refreshTokens(client: LoginIssuer, refreshToken: string): Promise<IssuedTokens> {
  return callProvider(client, (provider) => oidc.refreshTokenGrant(provider, refreshToken));
}

/** Does nothing if the provider has no revocation endpoint, like Entra ID. The token is then valid until it expires. */
export function revokeRefreshToken(client: LoginIssuer, refreshToken: string): Promise<void> {
  return callProvider(client, async (provider) => {
    if (!provider.serverMetadata().revocation_endpoint) return;
    await oidc.tokenRevocation(provider, refreshToken, { token_type_hint: 'refresh_token' });
  });
}

/** Node's built-in `fetch` has no option for a CA. */
function createProviderFetch(ca: string): oidc.CustomFetch {
  const outbound = createOutbound({ allowLoopback: true });
  return async (url, { method, headers, body, signal }) => {
    const response = await outbound.request(url, { method, headers, body: body?.toString(), signal, ca });
    return new Response(response.body.length > 0 ? response.body.toString() : null, {
      status: response.status,
      headers: { 'content-type': response.headers['content-type'] ?? '' },
    });
  };
}

function toFleetgateError(error: Error, { name, issuerURL }: LoginIssuer): FleetgateError {
  if (error instanceof FleetgateError) return error;
  if (error instanceof oidc.ResponseBodyError || error instanceof oidc.AuthorizationResponseError) {
    const description = [error.error, error.error_description].filter(Boolean).join(': ');
    const message = `issuer ${name} answered ${description.replace(/\p{Cc}+/gu, ' ')}`;
    const hasTransientStatus = error instanceof oidc.ResponseBodyError && (error.status === 429 || error.status >= 500);
    const isTransient = hasTransientStatus || TRANSIENT_OAUTH_ERRORS.includes(error.error);
    return new FleetgateError(isTransient ? 'Unavailable' : 'Unauthorized', message);
  }
  // `cause` is not attached to the new error, because it can be a response that contains tokens.
  const { cause } = error;
  const detail = cause instanceof Error ? describeConnectionFailure(cause) : getErrorMessage(error);
  const status = cause instanceof Response ? ` (${cause.status})` : '';
  return new FleetgateError('Unavailable', `issuer ${name} at ${issuerURL} failed: ${detail}${status}`);
}
