import { createLocalJWKSet } from 'jose/jwks/local';
import { LRUCache } from 'lru-cache';
import type { Clock } from '../../platform/clock/clock.ts';
import { FleetgateError, getErrorMessage } from '../../platform/errors/fleetgate-error.ts';
import { computeDigest } from '../../platform/hashing/digest.ts';
import type { Outbound } from '../../platform/outbound/outbound.ts';
import { type InlineKeys, parseInlineKeys } from './inline-keys.ts';
import { fetchPublishedKeys } from './published-keys.ts';
import type { TrustedIssuer } from './trust.ts';

/** One version of an issuer's keys. */
export interface KeySet {
  selectKey: ReturnType<typeof createLocalJWKSet>;
  /** A verification with these keys may be cached until this time, in epoch milliseconds. */
  cacheableUntil: number;
  /** The cache sets this as soon as a fetch returns different keys. */
  isReplaced: boolean;
}

export interface JwksCache {
  getKeys(): Promise<KeySet>;
  /** Returns the latest keys after `failedKeys` could not verify a token. It fetches them unless in the cooldown. */
  refreshKeys(failedKeys: KeySet): Promise<KeySet>;
}

const MAX_AGE_MS = 5 * 60_000;
/** While fetches fail, the cached keys stay in use until they reach this age. */
const MAX_STALE_AGE_MS = 60 * 60_000;
/** Anyone can send a token with an unknown key id, so such tokens cause at most one fetch in this interval. */
const COOLDOWN_MS = 5000;
const MAX_CACHED_ISSUERS = 5000;

/** Returns a function that gets an issuer's cache. Only a change to the source of its keys starts a new cache. */
export function createJwksCachePool(outbound: Outbound, clock: Clock): (issuer: TrustedIssuer) => JwksCache {
  const caches = new LRUCache<string, JwksCache>({ max: MAX_CACHED_ISSUERS });
  return function getJwksCache(issuer) {
    const { name, issuerURL, jwks, jwksURL, caBundle } = issuer;
    const sourceDigest = computeDigest([name, issuerURL, jwks, jwksURL, caBundle]);
    let cache = caches.get(sourceDigest);
    if (!cache) {
      cache = jwks ? createInlineJwksCache(jwks) : createRemoteJwksCache(outbound, clock, issuer);
      caches.set(sourceDigest, cache);
    }
    return cache;
  };
}

function createKeySet(keys: ReturnType<typeof parseInlineKeys>): KeySet {
  return { selectKey: createLocalJWKSet({ keys }), cacheableUntil: Infinity, isReplaced: false };
}

function createInlineJwksCache(jwks: InlineKeys): JwksCache {
  const keySet = createKeySet(parseInlineKeys(jwks));
  return { getKeys: async () => keySet, refreshKeys: async () => keySet };
}

function createRemoteJwksCache(outbound: Outbound, clock: Clock, issuer: TrustedIssuer): JwksCache {
  let cached: { keySet: KeySet; digest: string; fetchedAt: number } | undefined;
  /** This is set while the most recent fetch has failed. */
  let failure: { cause: unknown; failedAt: number } | undefined;
  let pendingFetch: Promise<void> | undefined;
  let lastForcedRefreshAt = 0;

  async function fetchKeys(): Promise<void> {
    try {
      const keys = await fetchPublishedKeys(outbound, issuer);
      const digest = computeDigest(keys);
      const keySet = cached?.digest === digest ? cached.keySet : createKeySet(keys);
      if (cached && cached.keySet !== keySet) cached.keySet.isReplaced = true;
      const fetchedAt = clock.now();
      keySet.cacheableUntil = fetchedAt + MAX_AGE_MS;
      cached = { keySet, digest, fetchedAt };
      failure = undefined;
    } catch (cause) {
      const failedAt = clock.now();
      failure = { cause, failedAt };
      if (cached) cached.keySet.cacheableUntil = Math.min(failedAt + COOLDOWN_MS, cached.fetchedAt + MAX_STALE_AGE_MS);
    }
  }

  /** Concurrent callers share one fetch. No fetch starts within `COOLDOWN_MS` of a failed one. */
  function startFetch(): Promise<void> | undefined {
    if (failure && clock.now() - failure.failedAt < COOLDOWN_MS) return undefined;
    pendingFetch ??= fetchKeys().finally(() => {
      pendingFetch = undefined;
    });
    return pendingFetch;
  }

  function getAgeMs(): number {
    return cached ? clock.now() - cached.fetchedAt : Infinity;
  }

  function createUnavailableError(): FleetgateError {
    const message = `cannot get the keys of issuer ${issuer.name}: ${getErrorMessage(failure?.cause)}`;
    return new FleetgateError('Unavailable', message, { reason: 'issuer-unavailable' });
  }

  return {
    async getKeys() {
      if (getAgeMs() >= MAX_AGE_MS) {
        const fetching = startFetch();
        // During a known outage, a request that the stale keys can serve does not wait for each retry.
        if (!failure || getAgeMs() >= MAX_STALE_AGE_MS) await fetching;
      }
      if (!cached || getAgeMs() >= MAX_STALE_AGE_MS) throw createUnavailableError();
      return cached.keySet;
    },

    async refreshKeys(failedKeys) {
      if (!failedKeys.isReplaced && clock.now() - lastForcedRefreshAt >= COOLDOWN_MS) {
        lastForcedRefreshAt = clock.now();
        startFetch();
      }
      await pendingFetch;
      if (failure || !cached) throw createUnavailableError();
      return cached.keySet;
    },
  };
}
