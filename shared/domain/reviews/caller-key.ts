import { computeDigest } from '../../platform/hashing/digest.ts';
import type { Caller } from '../identity/caller.ts';

/** Requests with the same token share a Caller, whose groups can take kilobytes to hash. */
const keysByCaller = new WeakMap<Caller, string>();

/** Returns a cache key for every field of `caller` that a review depends on. */
export function getCallerKey(caller: Caller): string {
  const cachedKey = keysByCaller.get(caller);
  if (cachedKey) return cachedKey;
  const { issuer, issuerType, username, groups, onlyCluster } = caller;
  const key = computeDigest([issuer, issuerType, username, groups, onlyCluster]);
  keysByCaller.set(caller, key);
  return key;
}
