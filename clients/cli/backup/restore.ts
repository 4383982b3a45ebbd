import { type Backup, backupSchema } from '../../../shared/domain/backup/schema.ts';
import { getCapabilities } from '../../../shared/domain/clusters/modes.ts';
import { decodeText } from '../../../shared/platform/documents/decode-text.ts';
import { FleetgateError, getErrorMessage } from '../../../shared/platform/errors/fleetgate-error.ts';
import { parseSchema } from '../../../shared/platform/validation/validate.ts';
import type { Client, Cluster } from '../../api/index.ts';
import { connectHub } from '../../login/hub-connection.ts';
import { runSync } from '../cluster/readiness.ts';
import { getInputName, readInput, STANDARD_INPUT } from '../input/input.ts';
import { printProgress } from '../output/output.ts';
import { formatResourceReference } from '../resources/kind-names.ts';

const ITEMS_PER_PROGRESS_LINE = 100;

export async function restoreBackup(path = STANDARD_INPUT, overwrite = false): Promise<void> {
  const backup = parseBackup(decodeText(await readInput(path)), getInputName(path));
  const hub = await connectHub();
  const { instanceId, kept: skippedResources } = await hub.restore(backup, {
    overwrite,
    onProgress: printRestoreProgress,
  });
  console.log(`Restored the backup of ${backup.createdAt} to ${hub.url}`);
  for (const resource of skippedResources) {
    printProgress(`Warning: ${formatResourceReference(resource)} differs from the backup, and stays as it is`);
  }

  const clustersWithTokens = backup.resources.filter(({ tokens }) => tokens).map(({ resource }) => resource as Cluster);
  await verifyTokenDecryption(hub, clustersWithTokens);
  const hasManagedCluster = clustersWithTokens.some(({ spec }) => getCapabilities(spec).acceptsGrants);
  if (hasManagedCluster && instanceId !== backup.instanceId) {
    printProgress(
      'Warning: managed clusters still belong to the hub that made the backup, so new grants will not reach them; ' +
        'take each over with `fleetgate cluster add ID`',
    );
  }
  if (skippedResources.some(({ kind }) => kind !== 'Issuer')) {
    throw new FleetgateError('Conflict', 'some resources have changed since the backup; --overwrite replaces them');
  }
}

function parseBackup(text: string, inputName: string): Backup {
  try {
    return parseSchema(backupSchema, JSON.parse(text));
  } catch (error) {
    const detail = error instanceof SyntaxError ? 'is not a whole backup; is it cut short?' : getErrorMessage(error);
    throw new FleetgateError('Invalid', `${inputName}: ${detail}`);
  }
}

function printRestoreProgress(itemType: string, restoredCount: number, totalCount: number): void {
  if (restoredCount === totalCount || restoredCount % ITEMS_PER_PROGRESS_LINE === 0) {
    printProgress(`Restored ${restoredCount} of ${totalCount} ${itemType}`);
  }
}

/**
 * Only a sync run shows whether this hub has the keys with which the backup's tokens were encrypted. This runs one for
 * a cluster that has a scanner token, which is read-only, and prints a warning if it fails.
 */
async function verifyTokenDecryption(hub: Client, clusters: Cluster[]): Promise<void> {
  const cluster = clusters.find(({ spec }) => getCapabilities(spec).syncTokenPurpose === 'scanner');
  if (!cluster) return;
  const clusterId = cluster.metadata.name;
  try {
    await runSync(hub, clusterId);
  } catch (error) {
    printProgress(`Warning: a trial scan of ${clusterId} failed: ${getErrorMessage(error)}`);
  }
}
