import type { Resource } from '../../shared/domain/resources/kind.ts';
import type { ApplyResult } from '../../shared/domain/resources/results.ts';
import { splitIntoChunks } from '../../shared/platform/collections/collections.ts';
import { type HubConnection, HubError } from './connection.ts';
import { prepareLargeBody } from './upload.ts';

/** One request writes this many well within the gateway's 30 s, at the 1,000 units a second of one partition. */
export const RESOURCES_PER_WRITE = 500;

export type Manifest = Omit<Resource, 'spec'> & { spec?: unknown };

export interface ApplyOptions {
  dryRun?: boolean;
  /** With `dryRun`: report how each existing resource would change. */
  diff?: boolean;
  /** Called after each request, for an input that takes several. */
  onProgress?: (writtenCount: number, totalCount: number) => void;
}

/** The hub checks all manifests together before it writes any. The results are in the order of `manifests`. */
export async function applyManifests(
  { callRoute }: HubConnection,
  manifests: readonly Manifest[],
  { dryRun, diff, onProgress }: ApplyOptions = {},
): Promise<ApplyResult[]> {
  async function sendManifests(items: readonly unknown[], isDryRun?: boolean) {
    const json = { items, dryRun: isDryRun, diff };
    const options = await prepareLargeBody(json, (part) => callRoute('PUT /api/uploads/:upload/:part', part));
    return callRoute('POST /api/apply', options);
  }

  if (dryRun || manifests.length <= RESOURCES_PER_WRITE) return (await sendManifests(manifests, dryRun)).results;

  const { results, kindOrder } = await sendManifests(manifests, true);
  // Each request reconciles every cluster that its grants name, so the grants of one cluster are sent together.
  const getCluster = (index: number) => (manifests[index]?.spec as { cluster?: string } | undefined)?.cluster ?? '';
  const changedIndexes = kindOrder.flatMap((kind) =>
    results
      .flatMap((result, index) => (result.kind === kind && result.action !== 'unchanged' ? index : []))
      .sort((a, b) => getCluster(a).localeCompare(getCluster(b))),
  );

  let writtenCount = 0;
  for (const indexes of splitIntoChunks(changedIndexes, RESOURCES_PER_WRITE)) {
    try {
      await sendManifests(indexes.map((index) => manifests[index]));
    } catch (error) {
      // The hub numbers the manifests within this request, and the caller within the whole input.
      if (error instanceof HubError)
        for (const rejected of error.problems) rejected.index = indexes[rejected.index] ?? 0;
      throw error;
    }
    writtenCount += indexes.length;
    onProgress?.(writtenCount, changedIndexes.length);
  }
  return results;
}
