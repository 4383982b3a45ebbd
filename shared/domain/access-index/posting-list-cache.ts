import { LRUCache } from 'lru-cache';
import type { TableCache } from '../../platform/cache/table-cache.ts';
import { groupBy } from '../../platform/collections/collections.ts';
import { type AccessRow, getPostingListShard, type SubjectRecord } from './subject-record.ts';
import { listPostingRows, type SizedRow } from './subject-repository.ts';

/** With more shards than this to load, one query for the whole posting list is cheaper. */
const MAX_SHARD_QUERIES = 8;
const MAX_CACHE_BYTES = 24 * 2 ** 20;
const SHARD_OVERHEAD_BYTES = 200;
/** An estimate of the memory that a row takes, for each byte of its item. */
const MEMORY_PER_ITEM_BYTE = 3;

interface CachedShard {
  version: string;
  expiresAt: number;
  rows: Promise<AccessRow[]>;
}

interface PostingList {
  rows: AccessRow[];
  /** When the first of its cached shards expires. */
  expiresAt: number;
}

/** Reads posting lists, and reloads only the shards whose version in the subject record has changed. */
export function createPostingListCache({ table, maxAgeMs }: TableCache) {
  const cache = new LRUCache<string, CachedShard>({ maxSize: MAX_CACHE_BYTES });

  function getCurrentShard(cacheKey: string, version: string): CachedShard | undefined {
    const cached = cache.get(cacheKey);
    return cached?.version === version && cached.expiresAt > table.clock.now() ? cached : undefined;
  }

  /** The entry exists while it loads, so that concurrent reviews share one query. */
  function cacheShard(cacheKey: string, version: string, loading: Promise<SizedRow[]>): CachedShard {
    const entry: CachedShard = {
      version,
      expiresAt: table.clock.now() + maxAgeMs,
      rows: loading.then(
        (sizedRows) => {
          const size = sizedRows.reduce((sum, row) => sum + MEMORY_PER_ITEM_BYTE * row.size, SHARD_OVERHEAD_BYTES);
          // LRUCache takes a new size only together with a new value.
          if (cache.peek(cacheKey) === entry) cache.set(cacheKey, { ...entry }, { size });
          return sizedRows.map(({ row }) => row);
        },
        (error) => {
          if (cache.peek(cacheKey) === entry) cache.delete(cacheKey);
          throw error;
        },
      ),
    };
    cache.set(cacheKey, entry, { size: SHARD_OVERHEAD_BYTES });
    return entry;
  }

  async function getPostingList(record: SubjectRecord, postingListId: string): Promise<PostingList> {
    const { subjectId, shardVersions } = record;
    const location = { subjectId, postingListId };
    const lookups = shardVersions.map(({ shard, version }) => {
      const cacheKey = `${subjectId}#${postingListId}#${shard}`;
      return { shard, version, cacheKey, cached: getCurrentShard(cacheKey, version) };
    });

    const missCount = lookups.filter(({ cached }) => !cached).length;
    const shouldLoadAll = missCount > MAX_SHARD_QUERIES || (missCount > 1 && missCount === lookups.length);
    const rowsByShard = shouldLoadAll ? listPostingRows(table, location).then(groupByShard) : undefined;
    function loadShard(shard: string): Promise<SizedRow[]> {
      if (rowsByShard) return rowsByShard.then((groups) => groups.get(shard) ?? []);
      return listPostingRows(table, location, shard);
    }

    const shards = lookups.map(
      ({ shard, version, cacheKey, cached }) => cached ?? cacheShard(cacheKey, version, loadShard(shard)),
    );
    return {
      rows: (await Promise.all(shards.map(({ rows }) => rows))).flat(),
      expiresAt: Math.min(...shards.map(({ expiresAt }) => expiresAt)),
    };
  }

  return { getPostingList };
}

function groupByShard(sizedRows: SizedRow[]): Map<string, SizedRow[]> {
  return groupBy(sizedRows, ({ row }) => getPostingListShard(row.cluster));
}
