import { systemClock } from '../clock/clock.ts';

export interface ExpiringValue<T> {
  value: T;
  /** In milliseconds since the epoch. */
  expiresAt: number;
}

export interface CredentialCache<T> {
  get(): Promise<T>;
  /** Removes a `value` that its server has rejected, unless a renewal has already replaced it. */
  discardValue(value: T): void;
}

/** The fraction of a credential's lifetime after which it is renewed. */
const RENEWAL_FRACTION = 2 / 3;

/**
 * Caches one credential. `obtainCredential` receives the current one while that is still valid.
 * The cache renews on use and not on a timer, since Lambda freezes a function between requests.
 * Concurrent callers share one renewal. If it fails, they get the current credential until that expires.
 */
export function createCredentialCache<T>(
  obtainCredential: (current?: T) => Promise<ExpiringValue<T>>,
  clock = systemClock,
): CredentialCache<T> {
  let cached: (ExpiringValue<T> & { renewAt: number }) | undefined;
  let pendingRenewal: Promise<T> | undefined;
  const getUnexpiredValue = () => (cached && cached.expiresAt > clock.now() ? cached.value : undefined);

  async function renewCredential(): Promise<T> {
    const startedAt = clock.now();
    try {
      const credential = await obtainCredential(getUnexpiredValue());
      const lifetimeMs = credential.expiresAt - startedAt;
      cached = { ...credential, renewAt: startedAt + lifetimeMs * RENEWAL_FRACTION };
      return credential.value;
    } catch (error) {
      const fallback = getUnexpiredValue();
      if (fallback === undefined) throw error;
      return fallback;
    }
  }

  return {
    async get() {
      if (cached && clock.now() < cached.renewAt) return cached.value;
      pendingRenewal ??= renewCredential().finally(() => {
        pendingRenewal = undefined;
      });
      return pendingRenewal;
    },
    discardValue(value) {
      if (cached?.value === value) cached = undefined;
    },
  };
}
