import { LRUCache } from 'lru-cache';
import type { Clock } from '../clock/clock.ts';
import type { ChangeTracker } from './change-tracker.ts';

const MAX_CACHE_BYTES = 64 * 2 ** 20;
/** The estimated memory use of a cache entry, without its value. */
export const ENTRY_OVERHEAD_BYTES = 400;

/** A computed result is valid until one of these buckets changes, or until it expires. */
export interface ReadDependencies {
  bucketIndexes: number[];
  /** In milliseconds since the epoch. */
  expiresAt: number;
}

interface EntryKey {
  pk: string;
  /** An item's serialized key, or the `pk` of a whole partition. */
  id: string;
}

interface Entry {
  /** The change tracker's sequence number when the load started. */
  sequence: number;
  loadedAt: number;
  value: Promise<unknown>;
}

interface LoadResult {
  value: unknown;
  /** In bytes. */
  size: number;
}

/** Creates a read-through cache of items and partitions, whose entries `tracker` invalidates. */
export function createEntryCache(tracker: ChangeTracker, clock: Clock, maxAgeMs: number) {
  const entries = new LRUCache<string, Entry>({ maxSize: MAX_CACHE_BYTES });

  /** The entry is added before its value has loaded, so that concurrent requests share one read. */
  function addEntry(id: string, pendingLoad: Promise<LoadResult>): Entry {
    const entry: Entry = {
      sequence: tracker.getSequence(),
      loadedAt: clock.now(),
      value: pendingLoad.then(
        ({ value, size }) => {
          // LRUCache updates an entry's size only when it is given a different object.
          if (entries.peek(id) === entry) entries.set(id, { ...entry }, { size: size + ENTRY_OVERHEAD_BYTES });
          return value;
        },
        (error) => {
          if (entries.peek(id) === entry) entries.delete(id);
          throw error;
        },
      ),
    };
    entries.set(id, entry, { size: ENTRY_OVERHEAD_BYTES });
    return entry;
  }

  /**
   * Returns the value of each of `keys`, in order, and adds them to `dependencies`.
   * `loadMissing` receives the indexes in `keys` that have no valid entry, and returns one result for each.
   */
  async function getValues(
    dependencies: ReadDependencies,
    keys: EntryKey[],
    loadMissing: (missingIndexes: number[]) => Promise<LoadResult[]>,
    requestedMaxAgeMs = maxAgeMs,
  ): Promise<unknown[]> {
    if (keys.length === 0) return [];
    const pendingPoll = tracker.pollIfDue();
    // Only a cached entry needs revalidation, so a read that finds none runs concurrently with the poll.
    if (pendingPoll && keys.some(({ id }) => entries.has(id))) await pendingPoll;

    const now = clock.now();
    const missingIndexes: number[] = [];
    const validEntries = keys.map(({ pk, id }, index) => {
      const bucketIndex = tracker.trackRead(pk, id);
      dependencies.bucketIndexes.push(bucketIndex);
      const entry = entries.get(id);
      const isFresh = entry && now - entry.loadedAt < Math.min(requestedMaxAgeMs, maxAgeMs);
      if (isFresh && tracker.isUnchangedSince(entry.sequence, bucketIndex)) return entry;
      missingIndexes.push(index);
      return undefined;
    });

    const pendingLoad = missingIndexes.length > 0 ? loadMissing(missingIndexes) : Promise.resolve([]);
    let nextResultIndex = 0;
    const requestedEntries = keys.map(({ id }, index) => {
      if (validEntries[index]) return validEntries[index];
      const resultIndex = nextResultIndex++;
      const pendingResult = pendingLoad.then((results) => results[resultIndex] as LoadResult);
      return addEntry(id, pendingResult);
    });

    const pendingValues = Promise.all(requestedEntries.map((entry) => entry.value));
    const [values] = await Promise.all([pendingValues, pendingPoll]);
    for (const { loadedAt } of requestedEntries) {
      dependencies.expiresAt = Math.min(dependencies.expiresAt, loadedAt + maxAgeMs);
    }
    return values;
  }

  return { getValues };
}
