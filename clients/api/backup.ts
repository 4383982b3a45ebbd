import pMap from 'p-map';
import type { Backup, BackupSections, BackupSnapshot, RestoreResult } from '../../shared/domain/backup/schema.ts';
import type { RbacObject } from '../../shared/domain/rbac/objects.ts';
import { formatTimestamp, systemClock } from '../../shared/platform/clock/clock.ts';
import { splitIntoChunks } from '../../shared/platform/collections/collections.ts';
import { hasReason } from '../../shared/platform/errors/fleetgate-error.ts';
import { RESOURCES_PER_WRITE } from './apply.ts';
import type { HubConnection } from './connection.ts';
import { iteratePages } from './paging.ts';
import { createSnapshotMethods } from './snapshots.ts';
import { prepareLargeBody } from './upload.ts';

/** The sections, in the order in which they are restored. */
const SECTIONS = [
  'accounts',
  'storeCredentials',
  'resources',
  'credentials',
] as const satisfies (keyof BackupSections)[];
const SNAPSHOT_CONCURRENCY = 16;

export interface RestoreOptions {
  /** Also replace what the hub has in another version. */
  overwrite?: boolean;
  onProgress?: (section: keyof Backup, doneCount: number, totalCount: number) => void;
}

export function createBackupMethods(connection: HubConnection) {
  return {
    /** Returns all that the hub holds except its audit trail. Credentials stay encrypted under the hub's keys. */
    backup: () => createBackup(connection),

    /** Adds what the hub lacks. Running it again completes a restore that was interrupted. */
    restore: (backup: Backup, options: RestoreOptions = {}) => restoreBackup(connection, backup, options),
  };
}

async function createBackup({ callRoute }: HubConnection): Promise<Backup> {
  const sections: BackupSections = { accounts: [], storeCredentials: [], resources: [], credentials: [] };
  const snapshots = new Map<string, BackupSnapshot>();
  const objects: RbacObject[] = [];
  const indexByJson = new Map<string, number>();

  /** Returns the index of an object in `objects`, which holds each distinct object once. */
  function internObject(object: RbacObject): number {
    const json = JSON.stringify(object);
    const index = indexByJson.get(json) ?? objects.push(object) - 1;
    indexByJson.set(json, index);
    return index;
  }

  const createdAt = formatTimestamp(systemClock.now());
  let instanceId = '';
  for await (const page of iteratePages((token) => callRoute('POST /api/backup', { body: { continue: token } }))) {
    instanceId = page.instanceId;
    for (const section of SECTIONS) (sections[section] as unknown[]).push(...(page[section] ?? []));
    for (const part of page.snapshots ?? []) {
      const id = `${part.uid} ${part.source ?? ''}`;
      const earlierIndexes = snapshots.get(id)?.objects ?? [];
      snapshots.set(id, { ...part, objects: [...earlierIndexes, ...part.objects.map(internObject)] });
    }
  }
  return {
    format: 'fleetgate-backup/1',
    createdAt,
    instanceId,
    ...sections,
    snapshots: [...snapshots.values()],
    objects,
  };
}

async function restoreBackup(
  connection: HubConnection,
  backup: Backup,
  options: RestoreOptions,
): Promise<RestoreResult> {
  const { callRoute } = connection;
  const { overwrite, onProgress } = options;
  async function sendSections(sections: object): Promise<RestoreResult> {
    const json = { ...sections, overwrite };
    const request = await prepareLargeBody(json, (part) => callRoute('PUT /api/uploads/:upload/:part', part));
    return callRoute('POST /api/restore', request);
  }

  const result = await sendSections({});
  for (const section of SECTIONS) {
    const items: readonly unknown[] = backup[section];
    let doneCount = 0;
    for (const batch of splitIntoChunks(items, RESOURCES_PER_WRITE)) {
      result.kept.push(...(await sendSections({ [section]: batch })).kept);
      doneCount += batch.length;
      onProgress?.(section, doneCount, items.length);
    }
  }
  await restoreSnapshots(connection, backup, result, options);
  return result;
}

async function restoreSnapshots(
  connection: HubConnection,
  backup: Backup,
  result: RestoreResult,
  options: RestoreOptions,
) {
  const { putSnapshot } = createSnapshotMethods(connection);
  // A cluster that was registered again, during the backup or since, inherits no snapshot.
  const reregisteredNames = new Set(
    result.kept
      .filter(({ kind, isSameRegistration }) => kind === 'Cluster' && !isSameRegistration)
      .map(({ name }) => name),
  );
  const savedUids = new Set(backup.resources.map(({ resource }) => resource.metadata.uid));
  const snapshots = backup.snapshots.filter(
    ({ cluster, uid }) => savedUids.has(uid) && !reregisteredNames.has(cluster),
  );

  let doneCount = 0;
  async function restoreSnapshot({ cluster, source, takenAt, kubernetesVersion, objects }: BackupSnapshot) {
    const list = { kind: 'List', items: objects.map((index) => backup.objects[index]) };
    await putSnapshot(cluster, list, { source, takenAt: new Date(takenAt), kubernetesVersion }).catch((error) => {
      if (!hasReason(error, 'pass-superseded')) throw error;
    });
    doneCount += 1;
    options.onProgress?.('snapshots', doneCount, snapshots.length);
  }
  await pMap(snapshots, restoreSnapshot, { concurrency: SNAPSHOT_CONCURRENCY });
}
