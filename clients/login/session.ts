import { decodeJwt } from 'jose/jwt/decode';
import { DEFAULT_SCOPES } from '../../shared/domain/identity/default-scopes.ts';
import type { LoginIssuer } from '../../shared/domain/identity/login-issuer.ts';
import { FleetgateError } from '../../shared/platform/errors/fleetgate-error.ts';
import { formatCommandLine } from '../../shared/platform/shell/command-line.ts';

/** A token is refreshed this long before it expires, or a quarter of its remaining lifetime if that is shorter. */
const MAX_REFRESH_MARGIN_MS = 60_000;

/** API Gateway accepts 10,240 bytes of request line and headers. This limit leaves room for the other headers. */
const MAX_TOKEN_BYTES = 9500;

/** The OAuth client whose tokens a cluster accepts. */
export interface ClusterOidcClient {
  issuer: string;
  clientID: string;
  scopes: string[];
}

/** Identifies the session for a hub or, with `cluster`, for those of the hub's clusters that share an OAuth client. */
export interface SessionKey {
  /** The hub's URL. */
  hub: string;
  cluster?: ClusterOidcClient;
}

export interface SignInMethod {
  device?: boolean;
  /** If false, the authorization URL is printed and no browser is opened. */
  browser?: boolean;
  /** If false, the `offline_access` scope is not requested. */
  offline?: boolean;
  redirectUrl?: string;
}

/** The parameters of a sign-in. They are saved with the session, so that a later sign-in can reuse them. */
export interface SignInRequest extends SessionKey {
  client: LoginIssuer;
  method: SignInMethod;
  /** The hub's CA bundle in PEM format. */
  hubCa?: string;
}

/** The content of a session file. Its field names are a stored format. Times are in milliseconds since the epoch. */
export interface LoginSession extends SignInRequest {
  token: string;
  refreshToken?: string;
  expiresAt: number;
  refreshAt: number;
  /** The error and time of the last failed refresh, so that processes that wait for the lock do not each retry it. */
  failure?: { message: string; at: number };
}

/** The response of an issuer's token endpoint. */
export interface IssuedTokens {
  id_token?: string;
  access_token: string;
  refresh_token?: string;
}

/**
 * Returns the OAuth client to sign in with: the issuer's own for the hub, or that of `cluster`.
 * A cluster accepts the ID token of its own client, so scopes that request the hub's access token are omitted.
 */
export function getOidcClient(issuer: LoginIssuer, cluster?: ClusterOidcClient): LoginIssuer {
  if (!cluster) return issuer;
  if (issuer.audiences.includes(cluster.clientID)) throw createHubAudienceError(cluster.clientID, cluster.clientID);
  const baseScopes = issuer.tokenType === 'id' ? issuer.scopes : DEFAULT_SCOPES;
  return { ...issuer, clientID: cluster.clientID, tokenType: 'id', scopes: [...baseScopes, ...cluster.scopes] };
}

export function buildSession(request: SignInRequest, tokens: IssuedTokens, now: number): LoginSession {
  const { hub, cluster, client, method, hubCa } = request;
  const token = client.tokenType === 'id' ? tokens.id_token : tokens.access_token;
  if (!token) throw new FleetgateError('Unauthorized', `issuer ${client.name} sent no ID token`);

  const { aud, exp = 0, iat = now / 1000 } = decodeClaims(token, client.name);
  if (cluster) {
    const audiences = [aud ?? []].flat();
    const hubAudience = audiences.find((audience) => client.audiences.includes(audience));
    if (hubAudience) throw createHubAudienceError(client.clientID, hubAudience);
  }

  // The token's lifetime also limits `expiresAt`, in case the local clock is behind the issuer's.
  const lifetimeMs = (exp - iat) * 1000;
  const expiresAt = Math.min(exp * 1000, now + lifetimeMs);
  const refreshAt = expiresAt - Math.min(MAX_REFRESH_MARGIN_MS, (expiresAt - now) / 4);
  return { hub, cluster, client, method, hubCa, token, refreshToken: tokens.refresh_token, expiresAt, refreshAt };
}

/** Formats the `fleetgate login` command line that creates the session. */
export function formatLoginCommand({ hub, cluster }: SessionKey): string {
  const args = ['fleetgate', 'login', hub];
  if (cluster) {
    args.push('--issuer', cluster.issuer, '--client-id', cluster.clientID);
    for (const scope of cluster.scopes) args.push('--scope', scope);
  }
  return formatCommandLine(args);
}

/** Returns a warning if `token` is too large for a hub on AWS. */
export function validateTokenSize(token: string): string | undefined {
  if (token.length <= MAX_TOKEN_BYTES) return undefined;
  return (
    `your token has ${token.length} bytes, and a hub on AWS takes about 10,000 bytes of headers; ` +
    'have the issuer send app roles, or only the groups assigned to the application'
  );
}

function createHubAudienceError(clientID: string, audience: string): FleetgateError {
  return new FleetgateError(
    'Forbidden',
    `tokens of the client ${clientID} have the audience ${audience}, which opens the hub, so they must not go to a ` +
      'cluster; an admin must give the cluster a client of its own',
  );
}

function decodeClaims(token: string, issuerName: string) {
  try {
    return decodeJwt(token);
  } catch {
    throw new FleetgateError(
      'Invalid',
      `the access tokens of issuer ${issuerName} are not JWTs; it needs tokenType: id`,
    );
  }
}
