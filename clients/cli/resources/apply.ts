import { assignApplySet } from '../../../shared/domain/resources/apply-set.ts';
import { diffResources } from '../../../shared/domain/resources/diff.ts';
import type { Resource } from '../../../shared/domain/resources/kind.ts';
import type { ApplyResult, ManifestError } from '../../../shared/domain/resources/results.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { HubError } from '../../api/index.ts';
import { connectHub } from '../../login/hub-connection.ts';
import { printLines, printProgress } from '../output/output.ts';
import { formatResourceReference } from './kind-names.ts';
import { createInputError, type LocatedError, locateError } from './located-errors.ts';
import { findPruneCandidates, pruneResources } from './prune.ts';
import { type LocatedManifest, readManifests } from './read-manifests.ts';

interface ApplyFlags {
  filename: string[];
  dryRun?: boolean;
  set?: string;
  prune?: boolean;
  pruneClusters?: boolean;
}

export async function applyResources(flags: ApplyFlags): Promise<void> {
  const { filename: paths, dryRun, set } = flags;
  const shouldPrune = flags.prune || flags.pruneClusters;
  if (shouldPrune && !set) {
    throw new FleetgateError('Invalid', '--prune needs --set NAME, which says what it may delete');
  }

  const locatedManifests = await readManifests(paths);
  const manifests = locatedManifests.map(({ manifest }) => assignApplySet(manifest, set));
  if (shouldPrune && manifests.length === 0) {
    throw new FleetgateError(
      'Invalid',
      `the input is empty, so --prune would delete all of set ${set}; nothing was done`,
    );
  }

  const hub = await connectHub();
  // The set is listed before the write, so that resources that a concurrent apply adds to it later are not pruned.
  const pruneCandidates = shouldPrune && set ? await findPruneCandidates(hub, set, manifests) : [];
  const onProgress = (writtenCount: number, totalCount: number) =>
    printProgress(`Wrote ${writtenCount} of ${totalCount}`);
  const results = await hub.apply(manifests, { dryRun, diff: dryRun, onProgress }).catch(async (error) => {
    if (!(error instanceof HubError) || error.problems.length === 0) throw error;
    throw await createInputError(
      error.problems.map((manifestError) => locateHubError(manifestError, locatedManifests)),
    );
  });

  printLines(
    results.flatMap((result, index) =>
      dryRun ? describeDryRun(result, manifests[index] as Resource) : describeResult(result),
    ),
  );
  for (const result of results) {
    for (const warning of result.warnings) printProgress(`Warning: ${formatResourceReference(result)}: ${warning}`);
  }
  await pruneResources(hub, pruneCandidates, flags);
}

function describeResult(result: ApplyResult): string {
  return `${formatResourceReference(result)} ${result.action}`;
}

function describeDryRun(result: ApplyResult, manifest: Resource): string[] {
  const heading = `${describeResult(result)} (dry run)`;
  switch (result.action) {
    case 'created':
      return [heading, ...diffResources(undefined, manifest)];
    case 'configured':
      return [heading, ...(result.diff ?? ['(too many changes to show them all)'])];
    case 'unchanged':
      return [heading];
  }
}

/** The hub identifies a manifest by its `index` in the request, and a `field` by a path such as `spec.allow[0].store`. */
function locateHubError({ index, field, message }: ManifestError, manifests: LocatedManifest[]): LocatedError {
  const { location } = manifests[index] as LocatedManifest;
  const fieldPath = field?.match(/\w+/g) ?? [];
  return locateError(location, fieldPath, message);
}
