import { expect, test, vi } from 'vitest';
import { createCredentialCache } from '../../../../shared/platform/cache/credential-cache.ts';
import { createManualClock } from '../../../lab/manual-clock.ts';

const LIFETIME_MS = 900;

/** Creates a cache of sequentially numbered tokens. */
function createTokenCache() {
  const clock = createManualClock();
  let tokenCount = 0;
  const obtainToken = vi.fn(async () => ({ value: `token-${++tokenCount}`, expiresAt: clock.now() + LIFETIME_MS }));
  return { cache: createCredentialCache(obtainToken, clock), clock, obtainToken };
}

test('concurrent callers share one credential, which is renewed before it expires', async () => {
  const { cache, clock, obtainToken } = createTokenCache();
  expect(await Promise.all([cache.get(), cache.get()])).toEqual(['token-1', 'token-1']);
  clock.advanceTime(590);
  expect(await cache.get()).toBe('token-1');
  clock.advanceTime(20);
  expect(await cache.get()).toBe('token-2');
  expect(obtainToken).toHaveBeenLastCalledWith('token-1');
});

test('after a failed renewal, the cached credential is returned only until it expires', async () => {
  const { cache, clock, obtainToken } = createTokenCache();
  await cache.get();
  obtainToken.mockRejectedValue(new Error('the issuer is unavailable'));
  clock.advanceTime(800);
  expect(await cache.get()).toBe('token-1');
  clock.advanceTime(100);
  await expect(cache.get()).rejects.toThrow('the issuer is unavailable');
});

test('discarding a replaced credential does not remove the current one', async () => {
  const { cache } = createTokenCache();
  cache.discardValue(await cache.get());
  expect(await cache.get()).toBe('token-2');
  cache.discardValue('token-1');
  expect(await cache.get()).toBe('token-2');
});
