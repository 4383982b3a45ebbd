import open from 'open';
import * as oidc from 'openid-client';
import type { Clock } from '../../../shared/platform/clock/clock.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { callProvider } from '../../login/provider.ts';
import {
  buildSession,
  type IssuedTokens,
  type LoginSession,
  type SignInMethod,
  type SignInRequest,
} from '../../login/session.ts';
import { startRedirectListener } from './redirect-listener.ts';

/** Runs an interactive sign-in. The caller saves the session. */
export async function runSignIn(request: SignInRequest, clock: Clock): Promise<LoginSession> {
  const tokens = await callProvider(request.client, (provider) => {
    const scope = buildScope(provider, request);
    return shouldUseDeviceFlow(provider, request.method)
      ? runDeviceFlow(provider, scope)
      : runBrowserFlow(provider, scope, request.method);
  });
  return buildSession(request, tokens, clock.now());
}

function buildScope(provider: oidc.Configuration, { client, method }: SignInRequest): string {
  const scopes = new Set(['openid', ...client.scopes]);
  // Cognito rejects `offline_access`, and issues a refresh token without it.
  const supportsOfflineAccess = provider.serverMetadata().scopes_supported?.includes('offline_access');
  if (method.offline !== false && supportsOfflineAccess) scopes.add('offline_access');
  return [...scopes].join(' ');
}

function shouldUseDeviceFlow(provider: oidc.Configuration, method: SignInMethod): boolean {
  if (method.device) return true;
  // In an SSH session the browser runs on another machine, so it cannot reach the redirect listener.
  const hasBrowserSettings = Boolean(process.env.BROWSER || method.redirectUrl) || method.browser === false;
  const isBrowserRemote = Boolean(process.env.SSH_CONNECTION) && !hasBrowserSettings;
  return isBrowserRemote && supportsDeviceFlow(provider);
}

function supportsDeviceFlow(provider: oidc.Configuration): boolean {
  return Boolean(provider.serverMetadata().device_authorization_endpoint);
}

/** Runs the authorization code flow, with PKCE and a redirect to loopback. */
async function runBrowserFlow(
  provider: oidc.Configuration,
  scope: string,
  method: SignInMethod,
): Promise<IssuedTokens> {
  const { codeVerifier, challengeParameters } = await createPkceChallenge();
  const state = oidc.randomState();
  const nonce = oidc.randomNonce();
  // OpenID Connect grants offline access only with `prompt=consent`.
  // Entra ID grants it without that parameter, and with it would require an admin's consent.
  const isEntra = 'cloud_instance_name' in provider.serverMetadata();
  const needsConsent = scope.split(' ').includes('offline_access') && !isEntra;

  const listener = await startRedirectListener(state, method.redirectUrl);
  try {
    const authorizationUrl = oidc.buildAuthorizationUrl(provider, {
      redirect_uri: listener.url,
      scope,
      state,
      nonce,
      ...challengeParameters,
      ...(needsConsent && { prompt: 'consent' }),
    });
    console.error(`Sign in with your browser at:\n\n  ${authorizationUrl.href}\n`);
    const [callbackUrl] = await Promise.all([
      listener.waitForRedirect(),
      method.browser !== false && openBrowser(authorizationUrl.href),
    ]);
    const checks = { pkceCodeVerifier: codeVerifier, expectedState: state, expectedNonce: nonce };
    return await oidc.authorizationCodeGrant(provider, callbackUrl, checks);
  } finally {
    listener.close();
  }
}

async function runDeviceFlow(provider: oidc.Configuration, scope: string): Promise<IssuedTokens> {
  if (!supportsDeviceFlow(provider)) {
    const advice = 'sign in without --device; over SSH, forward port 18650 first';
    throw new FleetgateError('Invalid', `this issuer has no device flow; ${advice}`);
  }
  // If a client requires PKCE, Keycloak requires it in this flow too. Other providers ignore unknown parameters.
  const { codeVerifier, challengeParameters } = await createPkceChallenge();
  const authorization = await oidc.initiateDeviceAuthorization(provider, { scope, ...challengeParameters });

  const verificationUrl = authorization.verification_uri_complete ?? authorization.verification_uri;
  const lines = ['On any device, open:', `  ${verificationUrl}`, `and confirm the code ${authorization.user_code}`];
  console.error(lines.map((line) => line.replace(/\p{Cc}/gu, '')).join('\n\n'));
  return oidc.pollDeviceAuthorizationGrant(provider, authorization, { code_verifier: codeVerifier });
}

async function createPkceChallenge() {
  const codeVerifier = oidc.randomPKCECodeVerifier();
  const challengeParameters = {
    code_challenge: await oidc.calculatePKCECodeChallenge(codeVerifier),
    code_challenge_method: 'S256',
  };
  return { codeVerifier, challengeParameters };
}

/** Ignores a failure to start the browser, because `url` is also printed on the terminal. */
async function openBrowser(url: string): Promise<void> {
  const browserName = process.env.BROWSER;
  const browserProcess = await open(url, browserName ? { app: { name: browserName } } : {}).catch(() => undefined);
  browserProcess?.on('error', () => {});
}
