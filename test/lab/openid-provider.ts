import { randomUUID } from 'node:crypto';
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { exportJWK } from 'jose';
import Provider from 'oidc-provider';
import { createCa } from './certificates.ts';
import { buildIssuerResource } from './manifests.ts';
import { completeSignIn } from './scripted-browser.ts';
import { startServer } from './servers.ts';
import { createSigningKey } from './token-issuer.ts';

interface ProviderOptions {
  tls?: boolean;
  /** The claims of each account. Any other name can sign in too, and has only the `email` claims. */
  accounts?: Record<string, Record<string, unknown>>;
  /** The ids of public clients. The audience of an ID token is its client. Default: `fleetgate` and `kubernetes`. */
  clientIds?: string[];
  /** More redirect URIs. A loopback URI matches on any port. */
  redirectUris?: string[];
  /** Makes access tokens JWTs for this audience, instead of opaque strings. */
  accessTokenAudience?: string;
  tokenSeconds?: number;
  deviceFlow?: boolean;
}

const DEVICE_GRANT_TYPE = 'urn:ietf:params:oauth:grant-type:device_code';
const SCOPES = ['openid', 'offline_access', 'email', 'profile', 'groups'];
const SIGN_IN_FORM = `<form method="post"><label>Account <input name="login"></label>
<button>Sign in</button><button name="deny" value="yes">Deny</button></form>`;

const formatPage = (body: string) => `<!doctype html><html lang="en"><title>Lab sign-in</title>${body}`;

/** Replaces one of the library's own pages, which load fonts from the internet. */
function createPageRenderer(formatBody: (form: string) => string) {
  return (context, form) => {
    context.type = 'html';
    context.body = formatPage(formatBody(form));
  };
}

async function buildProviderConfig(options: ProviderOptions) {
  const { clientIds = ['fleetgate', 'kubernetes'], tokenSeconds = 3600, deviceFlow = true } = options;
  const loopbackUris = ['127.0.0.1', 'localhost'].flatMap((host) => [`http://${host}/`, `http://${host}/callback`]);
  const { privateKey, jwk } = await createSigningKey();
  const getClaims = (sub: string) => ({
    sub,
    email: `${sub}@example.com`,
    email_verified: true,
    ...options.accounts?.[sub],
  });
  const audience = options.accessTokenAudience;

  return {
    clients: clientIds.map((client_id) => ({
      client_id,
      application_type: 'native',
      token_endpoint_auth_method: 'none',
      grant_types: ['authorization_code', 'refresh_token', ...(deviceFlow ? [DEVICE_GRANT_TYPE] : [])],
      redirect_uris: [...loopbackUris, ...(options.redirectUris ?? [])],
    })),
    jwks: { keys: [{ ...jwk, ...(await exportJWK(privateKey)) }] },
    cookies: { keys: [randomUUID()] },
    scopes: SCOPES,
    claims: {
      openid: ['sub', 'email', 'email_verified', ...Object.values(options.accounts ?? {}).flatMap(Object.keys)],
    },
    conformIdTokenClaims: false,
    findAccount: (_context, accountId) => ({ accountId, claims: () => getClaims(accountId) }),
    extraTokenClaims: (_context, token) => getClaims(token.accountId),
    // Like most hosted providers, and unlike the library's default, this provider does not require `prompt=consent`.
    issueRefreshToken: () => true,
    expiresWithSession: () => false,
    clientBasedCORS: () => true,
    renderError: createPageRenderer((error) => JSON.stringify(error)),
    ttl: {
      ...Object.fromEntries(
        ['DeviceCode', 'Grant', 'Interaction', 'RefreshToken', 'Session'].map((kind) => [kind, 3600]),
      ),
      AccessToken: tokenSeconds,
      IdToken: tokenSeconds,
    },
    features: {
      devInteractions: { enabled: false },
      rpInitiatedLogout: { enabled: false },
      revocation: { enabled: true },
      deviceFlow: {
        enabled: deviceFlow,
        userCodeInputSource: createPageRenderer((form) => `${form}<button form="op.deviceInputForm">Continue</button>`),
        userCodeConfirmSource: createPageRenderer(
          (form) => `${form}<button form="op.deviceConfirmForm">Confirm</button>`,
        ),
        successSource: createPageRenderer(() => 'Signed in'),
      },
      resourceIndicators: {
        enabled: audience !== undefined,
        defaultResource: () => 'urn:lab:api',
        useGrantedResource: () => true,
        getResourceServerInfo: () => ({ scope: SCOPES.join(' '), audience, accessTokenFormat: 'jwt' }),
      },
    },
  };
}

async function handleSignIn(provider: Provider, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { params } = await provider.interactionDetails(request, response);
  if (request.method === 'GET')
    return void response.setHeader('content-type', 'text/html').end(formatPage(SIGN_IN_FORM));

  const form = new URLSearchParams(await text(request));
  if (form.has('deny')) return provider.interactionFinished(request, response, { error: 'access_denied' });
  const accountId = form.get('login');
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(SCOPES.join(' '));
  grant.addResourceScope('urn:lab:api', SCOPES.join(' '));
  await provider.interactionFinished(request, response, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}

/** Starts a real OpenID provider: authorization code with PKCE, rotating refresh tokens, revocation and the device flow. */
export async function startOpenIdProvider(options: ProviderOptions = {}) {
  const authority = options.tls ? await createCa() : undefined;
  let handleProviderRequest: RequestListener;
  const { url, stop } = await startServer(
    (request, response) => {
      if (!request.url?.startsWith('/interaction/')) return handleProviderRequest(request, response);
      handleSignIn(provider, request, response).catch((error) => response.writeHead(400).end(String(error)));
    },
    await authority?.issueServer(),
  );
  const provider = new Provider(url, await buildProviderConfig(options));
  handleProviderRequest = provider.callback();
  const grantsServed: string[] = [];
  provider.on('grant.success', (context) => grantsServed.push(context.oidc.params.grant_type));
  const ca = authority?.cert;

  return {
    url,
    ca,
    provider,
    /** The `grant_type` of each successful token request. */
    grantsServed,
    /** Signs in as the user who opens an authorization URL, or a device flow's verification URL. */
    approveSignIn: (signInUrl: string, { login = 'alice', userCode = '' } = {}) =>
      completeSignIn(signInUrl, { login, ...(userCode && { user_code: userCode }) }, ca),
    denySignIn: (signInUrl: string) => completeSignIn(signInUrl, { deny: 'yes' }, ca),
    buildManifest: (name = 'corp', spec = {}) =>
      buildIssuerResource(name, {
        type: 'oidc',
        issuerURL: url,
        audiences: ['fleetgate'],
        clientID: 'fleetgate',
        ...(ca && { caBundle: ca }),
        ...spec,
      }),
    stop,
  };
}
