import { pMapIterable } from 'p-map';
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import { computeDigest } from '../../platform/hashing/digest.ts';
import { MAX_PAGE_BYTES } from '../../platform/http/paging.ts';
import type { ClusterFilter, FleetReader, IndexedCluster } from './fleet-reader.ts';

/** A third of the gateway's timeout. */
const MAX_PAGE_DURATION_MS = 10_000;
/** The size of what a response says about a cluster in addition to its rows. */
const CLUSTER_OVERHEAD_BYTES = 600;
const CLUSTER_CONCURRENCY = 8;

/** Lists the rows of one cluster, always in the same order. */
type ListRows<Row> = (indexed: IndexedCluster) => Promise<Row[]>;

/** Reads what a whole batch of clusters needs, and returns the function that lists the rows of each. */
export type FleetSearch<Row> = (batch: IndexedCluster[]) => Promise<ListRows<Row>>;

interface FleetSearchOptions extends ClusterFilter {
  /** The `nextCursor` of the previous page, or '' for the first page. */
  cursor: string;
  /** The maximum number of clusters that have rows. */
  limit?: number;
}

export interface ClusterRows<Row> {
  indexed: IndexedCluster;
  rows: Row[];
  /** False if more rows of this cluster follow in the next page. */
  isComplete: boolean;
}

interface SearchPage<Row> {
  results: ClusterRows<Row>[];
  nextCursor?: string;
}

interface SearchPosition {
  /** The name of the last cluster that is complete. */
  after: string;
  /** The number of rows of the following cluster that earlier pages had. */
  rowOffset: number;
  /** The digest of all rows of that cluster, if it was split. */
  rowsDigest?: string;
}

/** Returns as much of a search through the fleet as fits in the size and the duration of one response. */
export async function searchFleet<Row>(
  fleet: FleetReader,
  options: FleetSearchOptions,
  search: FleetSearch<Row>,
): Promise<SearchPage<Row>> {
  const position = parseCursor(options.cursor);
  const deadline = fleet.clock.now() + MAX_PAGE_DURATION_MS;
  const limit = options.limit || Infinity;
  const results: ClusterRows<Row>[] = [];
  let remainingBytes = MAX_PAGE_BYTES;
  let clusterCount = 0;

  for await (const batch of fleet.readBatches(position.after, options)) {
    const listRows = await search(batch);
    const searchCluster = async (indexed: IndexedCluster) => ({ indexed, rows: await listRows(indexed) });
    for await (const { indexed, rows } of pMapIterable(batch, searchCluster, { concurrency: CLUSTER_CONCURRENCY })) {
      const previous = results.at(-1);
      const start = previous ? 0 : getResumeOffset(position, rows);
      let end = start;
      remainingBytes -= CLUSTER_OVERHEAD_BYTES;
      while (end < rows.length && remainingBytes > 0) {
        remainingBytes -= Buffer.byteLength(JSON.stringify(rows[end]));
        end++;
      }
      if (rows.length > 0) clusterCount++;

      // Only a cluster that fills a page by itself is split. Any other that does not fit starts the next page.
      const isPageFull = remainingBytes <= 0 || clusterCount > limit || fleet.clock.now() > deadline;
      if (isPageFull && previous) return { results, nextCursor: previous.indexed.cluster.metadata.name };

      const isComplete = end >= rows.length;
      results.push({ indexed, rows: rows.slice(start, end), isComplete });
      if (!isComplete) return { results, nextCursor: `${position.after} ${end} ${computeDigest(rows)}` };
    }
  }
  return { results };
}

/** A cursor is `<after>` or, within a cluster that was split, `<after> <rowOffset> <rowsDigest>`. */
function parseCursor(cursor: string): SearchPosition {
  const [after = '', rowOffset = '0', rowsDigest] = cursor.split(' ');
  return { after, rowOffset: Number(rowOffset), rowsDigest };
}

/** Returns the index of the first of `rows` that no earlier page had. Throws `Conflict` if they have changed since. */
function getResumeOffset({ rowOffset, rowsDigest }: SearchPosition, rows: unknown[]): number {
  if (!rowsDigest || rowsDigest === computeDigest(rows)) return rowOffset;
  throw new FleetgateError('Conflict', "a cluster's RBAC changed between two pages of the result; ask again");
}
