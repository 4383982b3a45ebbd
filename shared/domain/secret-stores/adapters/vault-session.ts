import { createCredentialCache, type ExpiringValue } from '../../../platform/cache/credential-cache.ts';
import type { FleetgateError } from '../../../platform/errors/fleetgate-error.ts';
import type { OutboundResponse } from '../../../platform/outbound/outbound.ts';
import { createStoreError, createUnexpectedStatusError } from '../providers/errors.ts';
import type { ProviderConfigs } from '../providers/schema.ts';
import type { StoreContext } from '../providers/store-client.ts';
import { encodePath, parseResponseBody, STORE_TIMEOUT_MS, trimTrailingSlashes } from './http.ts';
import { getTrustedCas } from './tls.ts';

interface VaultLogin {
  token: string;
  /** The duration of the first lease. It is absent if the token is not renewable. */
  renewableLeaseSeconds?: number;
}

interface AuthResponse {
  auth: { client_token?: string; lease_duration?: number; renewable?: boolean } | null;
}

interface VaultRequest {
  namespace?: string;
  token?: string;
  /** A request with a body is a POST. */
  body?: object;
}

interface VaultSession {
  /** Sends an authenticated GET request for a path under `/v1/`. */
  fetchPath(path: string): Promise<OutboundResponse>;
}

export function createVaultStatusError(status: number): FleetgateError {
  return status === 503
    ? createStoreError('store-sealed', 'Vault is sealed or down')
    : createUnexpectedStatusError('Vault', status);
}

/** A session reuses and renews its login, and replaces it once it has expired or been revoked. */
export function createVaultSession(config: ProviderConfigs['vault'], context: StoreContext): VaultSession {
  const { auth, tls } = config;
  const { clock, outbound, getCredential } = context;
  const baseUrl = `${trimTrailingSlashes(config.server)}/v1/`;
  const loginNamespace = auth.namespace ?? config.namespace;
  const connectionOptions = {
    ca: getTrustedCas(config, context),
    ...(tls && { cert: getCredential(tls.certSecretRef), key: getCredential(tls.keySecretRef) }),
    timeoutMs: STORE_TIMEOUT_MS,
  };

  function callVault(path: string, { namespace, token, body }: VaultRequest): Promise<OutboundResponse> {
    const headers: Record<string, string> = { ...config.headers, 'x-vault-request': 'true' };
    if (namespace) headers['x-vault-namespace'] = namespace;
    if (token) headers['x-vault-token'] = token;
    const method = body ? 'POST' : 'GET';
    return outbound.request(baseUrl + path, {
      ...connectionOptions,
      headers,
      method,
      body: body && JSON.stringify(body),
    });
  }

  const fetchWithToken = (path: string, token: string) => callVault(path, { namespace: config.namespace, token });

  if (auth.tokenSecretRef) {
    const token = getCredential(auth.tokenSecretRef);
    return { fetchPath: (path) => fetchWithToken(path, token) };
  }

  async function buildLoginBody(): Promise<object> {
    if (auth.iam) return (await import('./vault-iam.ts')).buildIamLoginBody(auth.iam, context);
    const { roleId, roleRef, secretRef } = auth.appRole ?? {};
    return { role_id: roleRef ? getCredential(roleRef) : roleId, secret_id: secretRef && getCredential(secretRef) };
  }

  async function createLogin(): Promise<ExpiringValue<VaultLogin>> {
    const mount = encodePath((auth.iam ?? auth.appRole)?.path ?? '');
    const response = await callVault(`auth/${mount}/login`, {
      namespace: loginNamespace,
      body: await buildLoginBody(),
    });
    if (response.status >= 500) throw createVaultStatusError(response.status);
    const issued = parseResponseBody<AuthResponse>(response).auth;
    if (!issued?.client_token) {
      throw createStoreError('store-refused', `Vault rejected the broker's login (${response.status})`);
    }
    const leaseSeconds = issued.lease_duration;
    return {
      value: { token: issued.client_token, renewableLeaseSeconds: issued.renewable ? leaseSeconds : undefined },
      expiresAt: leaseSeconds ? clock.now() + leaseSeconds * 1000 : Infinity,
    };
  }

  /**
   * A renewal does not consume a use of the secret id. Leases get shorter as the token nears its maximum lifetime, so
   * this returns undefined, which causes a new login, once a lease is at most half as long as the first.
   */
  async function renewLogin(login: VaultLogin): Promise<ExpiringValue<VaultLogin> | undefined> {
    const { token, renewableLeaseSeconds } = login;
    if (!renewableLeaseSeconds) return undefined;
    const response = await callVault('auth/token/renew-self', { namespace: loginNamespace, token, body: {} });
    const leaseSeconds = parseResponseBody<AuthResponse>(response).auth?.lease_duration ?? 0;
    const isLongEnough = leaseSeconds > renewableLeaseSeconds / 2;
    return isLongEnough ? { value: login, expiresAt: clock.now() + leaseSeconds * 1000 } : undefined;
  }

  async function obtainLogin(currentLogin?: VaultLogin): Promise<ExpiringValue<VaultLogin>> {
    const renewedLogin = currentLogin && (await renewLogin(currentLogin));
    return renewedLogin ?? createLogin();
  }

  async function isRevoked({ token }: VaultLogin): Promise<boolean> {
    const { status } = await callVault('auth/token/lookup-self', { namespace: loginNamespace, token });
    return status === 403;
  }

  const loginCache = createCredentialCache(obtainLogin, clock);

  return {
    async fetchPath(path) {
      const login = await loginCache.get();
      const response = await fetchWithToken(path, login.token);
      // A 403 means that the token is revoked or that its policy lacks `path`. A new login helps only in the first case.
      if (response.status !== 403 || !(await isRevoked(login))) return response;
      loginCache.discardValue(login);
      const newLogin = await loginCache.get();
      return fetchWithToken(path, newLogin.token);
    },
  };
}
