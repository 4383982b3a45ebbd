import { resolve } from 'node:path';
import { type Clock, systemClock } from '../../../shared/platform/clock/clock.ts';
import { applyChanges, type KubeconfigChanges } from './apply-changes.ts';
import { writeKubeconfigAtomically } from './atomic-write.ts';
import { ENTRY_KINDS, type Kubeconfig } from './kubeconfig.ts';
import { runWithKubeconfigLock } from './lock.ts';
import { type DesiredEntries, planMerge } from './merge.ts';
import { getOwner } from './ownership.ts';
import { getSearchPath, type KubeconfigLocation, readKubeconfig, type SearchPath } from './search-path.ts';

export interface KubeconfigUpdateOptions extends KubeconfigLocation {
  /** Computes the result without locking or writing the file. */
  readonly dryRun?: boolean;
  readonly clock?: Clock;
}

export interface KubeconfigUpdate {
  /** The destination file before the update. */
  readonly before: Kubeconfig;
  readonly changes: KubeconfigChanges;
  /** The text of the destination file after the update. */
  readonly text: string;
}

/**
 * `kubectl config` reads the file before it takes the lock, and then deletes every entry that it did not read. Holding
 * the lock for this long after a write makes a kubectl that has read the old file fail on the lock instead.
 */
const LOCK_RELEASE_DELAY_MS = 100;

/** Reads the KUBECONFIG path under kubectl's lock, merges the entries of `owner`, and writes the file if it changed. */
export async function updateKubeconfig(
  owner: string,
  getDesiredEntries: (files: readonly Kubeconfig[]) => DesiredEntries,
  options: KubeconfigUpdateOptions = {},
): Promise<KubeconfigUpdate> {
  const { kubeconfig, dryRun, clock = systemClock } = options;
  const searchPath = getSearchPath(options);
  const destinationPath = kubeconfig ? resolve(kubeconfig) : await chooseDestinationPath(searchPath, owner);

  async function planUpdate(): Promise<KubeconfigUpdate> {
    const destination = await readKubeconfig(destinationPath);
    const files = await Promise.all(
      searchPath.map((path) => (path === destinationPath ? destination : readKubeconfig(path))),
    );
    const changes = planMerge({ destination, files, owner, desired: getDesiredEntries(files) });
    return { before: destination, changes, text: applyChanges(destination, changes) };
  }

  if (dryRun) return planUpdate();
  return runWithKubeconfigLock(destinationPath, async () => {
    const update = await planUpdate();
    if (update.text !== update.before.text) {
      await writeKubeconfigAtomically(destinationPath, update.text);
      await clock.sleep(LOCK_RELEASE_DELAY_MS);
    }
    return update;
  });
}

/** It prefers the file that has entries of `owner`, because writing to an earlier file would leave those unpruned. */
async function chooseDestinationPath(searchPath: SearchPath, owner: string): Promise<string> {
  const firstPath = searchPath[0];
  if (searchPath.length === 1) return firstPath;
  const files = await Promise.all(searchPath.map(readKubeconfig));
  return files.find((file) => hasOwnedEntries(file, owner))?.source ?? firstPath;
}

function hasOwnedEntries({ entries }: Kubeconfig, owner: string): boolean {
  return ENTRY_KINDS.some((kind) => [...entries[kind]].some(([name, fields]) => getOwner(name, fields) === owner));
}
