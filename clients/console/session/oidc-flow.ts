/** The authorization code flow with PKCE, between this page and the issuer. The hub sees only the resulting token. */
import { decodeJwt } from 'jose/jwt/decode';
import * as oidc from 'openid-client';
import type { LoginIssuer } from '../../../shared/domain/identity/login-issuer.ts';
import { type Clock, systemClock } from '../../../shared/platform/clock/clock.ts';
import { FleetgateError, getErrorMessage } from '../../../shared/platform/errors/fleetgate-error.ts';
import type { ConsoleSession, SessionRenewal } from './session-storage.ts';

const PENDING_SIGN_IN_STORAGE_KEY = 'fleetgate.sign-in';
const REQUEST_TIMEOUT_SECONDS = 10;
const CLOCK_TOLERANCE_SECONDS = 60;
/** A token is renewed after this fraction of its lifetime. */
const RENEWAL_LIFETIME_FRACTION = 0.8;

/** The state that sessionStorage holds while the browser is at the issuer. */
interface PendingSignIn {
  issuer: LoginIssuer;
  checks: { pkceCodeVerifier: string; expectedState: string; expectedNonce: string };
  /** The fragment of the URL that the user opened, which is restored after the sign-in. */
  returnTo: string;
}

type IssuedTokens = Pick<oidc.TokenEndpointResponse, 'id_token' | 'access_token' | 'refresh_token'>;

/** Redirects the browser to the issuer. With `forceLogin`, the issuer prompts even if it has a session for the user. */
export async function beginSignIn(issuer: LoginIssuer, { forceLogin }: { forceLogin: boolean }): Promise<void> {
  const checks = {
    pkceCodeVerifier: oidc.randomPKCECodeVerifier(),
    expectedState: oidc.randomState(),
    expectedNonce: oidc.randomNonce(),
  };
  const authorizationUrl = await callIssuer(issuer, async (configuration) =>
    oidc.buildAuthorizationUrl(configuration, {
      redirect_uri: `${location.origin}/`,
      scope: [...new Set(['openid', ...issuer.scopes])].join(' '),
      state: checks.expectedState,
      nonce: checks.expectedNonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(checks.pkceCodeVerifier),
      code_challenge_method: 'S256',
      ...(forceLogin && { prompt: 'login' }),
    }),
  );
  const pendingSignIn: PendingSignIn = { issuer, checks, returnTo: location.hash };
  sessionStorage.setItem(PENDING_SIGN_IN_STORAGE_KEY, JSON.stringify(pendingSignIn));
  location.assign(authorizationUrl);
}

/** Removes the authorization code from the page's URL and history entry, and then exchanges it for tokens. */
export async function completeSignIn(clock: Clock = systemClock): Promise<ConsoleSession> {
  const callbackUrl = new URL(location.href);
  const pendingSignIn: PendingSignIn | null = JSON.parse(sessionStorage.getItem(PENDING_SIGN_IN_STORAGE_KEY) ?? 'null');
  sessionStorage.removeItem(PENDING_SIGN_IN_STORAGE_KEY);
  history.replaceState(null, '', `/${pendingSignIn?.returnTo ?? ''}`);
  if (pendingSignIn?.checks.expectedState !== callbackUrl.searchParams.get('state')) {
    throw new FleetgateError('Unauthorized', 'that sign-in did not start in this tab; sign in again');
  }
  const { issuer, checks } = pendingSignIn;
  return callIssuer(issuer, async (configuration) => {
    const tokens = await oidc.authorizationCodeGrant(configuration, callbackUrl, checks);
    return buildSession(issuer, tokens, clock.now());
  });
}

export function renewSession({ issuer, refreshToken }: SessionRenewal, clock: Clock): Promise<ConsoleSession> {
  return callIssuer(issuer, async (configuration) => {
    const tokens = await oidc.refreshTokenGrant(configuration, refreshToken);
    // An issuer that does not rotate refresh tokens omits `refresh_token`, and the current one stays valid.
    return buildSession(issuer, { refresh_token: refreshToken, ...tokens }, clock.now());
  });
}

export function revokeRefreshToken({ issuer, refreshToken }: SessionRenewal): Promise<void> {
  return callIssuer(issuer, async (configuration) => {
    if (configuration.serverMetadata().revocation_endpoint) await oidc.tokenRevocation(configuration, refreshToken);
  });
}

function buildSession(issuer: LoginIssuer, tokens: IssuedTokens, now: number): ConsoleSession {
  const token = issuer.tokenType === 'id' ? tokens.id_token : tokens.access_token;
  if (!token) throw new FleetgateError('Unauthorized', `issuer ${issuer.name} sent no ID token`);
  const { exp = 0, iat = now / 1000 } = decodeJwt(token);
  if (!tokens.refresh_token) return { token };

  const lifetimeMs = (exp - iat) * 1000;
  const dueAt = now + lifetimeMs * RENEWAL_LIFETIME_FRACTION;
  return { token, renewal: { issuer, refreshToken: tokens.refresh_token, dueAt } };
}

/** Runs `operation` with the discovered configuration of `issuer`, and converts any error to a `FleetgateError`. */
async function callIssuer<T>(
  issuer: LoginIssuer,
  operation: (configuration: oidc.Configuration) => Promise<T>,
): Promise<T> {
  const url = new URL(issuer.issuerURL);
  const clientMetadata = { [oidc.clockTolerance]: CLOCK_TOLERANCE_SECONDS };
  const options = {
    timeout: REQUEST_TIMEOUT_SECONDS,
    // The hub accepts an http `issuerURL` only on loopback.
    execute: url.protocol === 'http:' ? [oidc.allowInsecureRequests] : [],
  };
  try {
    const configuration = await oidc.discovery(url, issuer.clientID, clientMetadata, oidc.None(), options);
    return await operation(configuration);
  } catch (error) {
    throw toFleetgateError(error, issuer);
  }
}

/** An OAuth error response becomes `Unauthorized`. Any other error may be transient, and becomes `Unavailable`. */
function toFleetgateError(error: unknown, { name, issuerURL }: LoginIssuer): FleetgateError {
  if (error instanceof FleetgateError) return error;
  if (error instanceof oidc.ResponseBodyError || error instanceof oidc.AuthorizationResponseError) {
    return new FleetgateError('Unauthorized', `issuer ${name} answered: ${error.error_description ?? error.error}`);
  }
  // A browser reports every network or CORS failure as a TypeError, without the cause.
  const hint = error instanceof TypeError ? `; it must be reachable, and allow CORS from ${location.origin}` : '';
  return new FleetgateError('Unavailable', `issuer ${name} at ${issuerURL} failed: ${getErrorMessage(error)}${hint}`);
}
