import type { IncomingMessage, ServerResponse } from 'node:http';
import { calculateJwkThumbprint, exportJWK, generateKeyPair, type JWTHeaderParameters, SignJWT } from 'jose';
import { createCa } from './certificates.ts';
import { buildIssuerResource } from './manifests.ts';
import { startServer } from './servers.ts';

interface TokenIssuerOptions {
  /** Serves HTTPS with a private CA, which a kube-apiserver requires of an issuer. */
  tls?: boolean;
  algorithm?: string;
  /** The default `aud`. */
  audience?: string;
  /** The path of the issuer URL, such as `/realms/corp` or `/`. */
  path?: string;
}

export async function createSigningKey(alg = 'RS256') {
  const { privateKey, publicKey } = await generateKeyPair(alg, { extractable: true });
  const jwk = await exportJWK(publicKey);
  return { privateKey, publicKey, jwk: { ...jwk, alg, use: 'sig', kid: await calculateJwkThumbprint(jwk) } };
}

/** Serves discovery and a JWKS, and signs tokens with any claims. For sign-in flows, see openid-provider.ts. */
export async function startTokenIssuer(options: TokenIssuerOptions = {}) {
  const { algorithm = 'RS256', audience = 'fleetgate', path = '' } = options;
  const authority = options.tls ? await createCa() : undefined;
  let keys = [await createSigningKey(algorithm)];
  let behaviour: 'respond' | 'hang' | 'fail' | 'reset' = 'respond';
  const requests = { discovery: 0, jwks: 0 };
  const getJwks = () => ({ keys: keys.map(({ jwk }) => jwk) });

  const routesByPath: Record<string, keyof typeof requests | undefined> = {
    [`${path.replace(/\/$/, '')}/.well-known/openid-configuration`]: 'discovery',
    '/jwks': 'jwks',
  };

  function handleRequest(request: IncomingMessage, response: ServerResponse): void {
    const route = routesByPath[request.url ?? ''];
    if (route) requests[route]++;
    if (behaviour === 'hang') return;
    if (behaviour === 'reset') return void request.socket.destroy();
    if (!route) return void response.writeHead(404).end();
    if (behaviour === 'fail') return void response.writeHead(500).end();
    const discovery = { issuer: url, jwks_uri: jwksUrl, id_token_signing_alg_values_supported: [algorithm] };
    const body = route === 'jwks' ? getJwks() : discovery;
    response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
  }

  const server = await startServer(handleRequest, await authority?.issueServer());
  const url = server.url + path;
  const jwksUrl = `${server.url}/jwks`;

  return {
    url,
    jwksUrl,
    ca: authority?.cert,
    getJwks,
    /** The number of requests to each route. */
    requests,
    getCurrentKey: () => keys[0],

    /** `iss`, `aud`, `sub`, `iat` and `exp` (in an hour) have defaults; `undefined` omits a claim. */
    signToken(claims: Record<string, unknown> = {}, header: Partial<JWTHeaderParameters> = {}): Promise<string> {
      const nowSeconds = Math.floor(Date.now() / 1000);
      return new SignJWT({ iss: url, aud: audience, sub: 'alice', iat: nowSeconds, exp: nowSeconds + 3600, ...claims })
        .setProtectedHeader({ alg: algorithm, kid: keys[0].jwk.kid, ...header })
        .sign(keys[0].privateKey);
    },

    /** Signs later tokens with a new key. With `keepOld`, the JWKS still has the earlier keys. */
    async rotateKey({ keepOld = false } = {}): Promise<void> {
      keys = [await createSigningKey(algorithm), ...(keepOld ? keys : [])];
    },

    setBehaviour(newBehaviour: typeof behaviour): void {
      behaviour = newBehaviour;
    },

    /** Builds the Issuer resource that trusts this issuer. */
    buildManifest: (name = 'corp', spec = {}) =>
      buildIssuerResource(name, {
        type: 'oidc',
        issuerURL: url,
        audiences: [audience],
        ...(authority && { caBundle: authority.cert }),
        ...spec,
      }),

    stop: server.stop,
  };
}

export type TokenIssuer = Awaited<ReturnType<typeof startTokenIssuer>>;
