import { LRUCache } from 'lru-cache';
import type { LoginIssuer } from '../../../shared/domain/identity/login-issuer.ts';
import { fetchDiscoveryDocument } from '../../../shared/domain/identity/published-keys.ts';
import type { Outbound } from '../../../shared/platform/outbound/outbound.ts';

const DISCOVERY_TIMEOUT_MS = 2500;
const SUCCESS_TTL_MS = 10 * 60_000;
const FAILURE_TTL_MS = 15_000;
const MAX_CACHED_ISSUERS = 200;

/**
 * Returns a function that lists the origins that a browser calls to sign in with an issuer. It reads the issuer's
 * discovery document, because some issuers, such as Cognito, have their token endpoint on another host.
 */
export function createSignInOriginResolver(outbound: Outbound): (issuer: LoginIssuer) => Promise<string[]> {
  const endpointOriginsCache = new LRUCache<string, string[], LoginIssuer>({
    max: MAX_CACHED_ISSUERS,
    allowStale: true,
    ttl: SUCCESS_TTL_MS,
    async fetchMethod(_issuerUrl, staleOrigins, { context: issuer, options }) {
      try {
        const document = await fetchDiscoveryDocument(outbound, issuer, DISCOVERY_TIMEOUT_MS);
        options.ttl = SUCCESS_TTL_MS;
        return parseOrigins([document.token_endpoint, document.revocation_endpoint]);
      } catch {
        // The browser may be able to reach an issuer that the hub cannot. If not, it reports the failure itself.
        options.ttl = FAILURE_TTL_MS;
        return staleOrigins ?? [];
      }
    },
  });

  return async (issuer) => {
    const endpointOrigins = await endpointOriginsCache.forceFetch(issuer.issuerURL, { context: issuer });
    return [...parseOrigins([issuer.issuerURL]), ...endpointOrigins];
  };
}

/** Skips each value that is not a URL. */
function parseOrigins(values: unknown[]): string[] {
  return values.flatMap((value) => (typeof value === 'string' && URL.canParse(value) ? new URL(value).origin : []));
}
