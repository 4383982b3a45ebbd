import { isDeepStrictEqual } from 'node:util';
import pMap from 'p-map';
import { FleetgateError, hasCode } from '../../platform/errors/fleetgate-error.ts';
import { KubernetesError } from '../kubernetes/api.ts';
import { formatObjectId, type ManagedObject, type RbacClient } from './rbac-client.ts';

const WRITE_CONCURRENCY = 8;

/** The error message of each object whose write failed. */
type WriteErrors<T> = Map<T, string>;

/**
 * Writes each of `desiredObjects` that differs from its counterpart in `existingObjects`. It adopts an object that
 * another instance created, which is how a cluster moves between hubs. It never changes one without Fleetgate's labels.
 */
export function applyObjects<T extends ManagedObject>(
  client: RbacClient,
  desiredObjects: T[],
  existingObjects: T[],
): Promise<WriteErrors<T>> {
  const existingById = new Map(existingObjects.map((object) => [formatObjectId(object), object]));
  return writeObjects(desiredObjects, async (desired) => {
    const existing = existingById.get(formatObjectId(desired));
    if (existing) {
      if (isUpToDate(existing, desired)) return;
      // The `roleRef` of a binding is immutable.
      if (hasDifferentRoleRef(existing, desired)) await client.deleteObject(existing);
    } else if (await client.isNameInUse(desired)) {
      throw new FleetgateError('Conflict', "it exists without Fleetgate's labels, and was left alone; delete it");
    }
    await client.applyObject(desired);
  });
}

export function deleteObjects<T extends ManagedObject>(client: RbacClient, objects: T[]): Promise<WriteErrors<T>> {
  return writeObjects(objects, client.deleteObject);
}

/** A write that the cluster rejects does not stop the others. Any other error, such as a timeout, is thrown. */
async function writeObjects<T extends ManagedObject>(
  objects: T[],
  writeObject: (object: T) => Promise<void>,
): Promise<WriteErrors<T>> {
  const errors: WriteErrors<T> = new Map();
  const attemptWrite = (object: T) =>
    writeObject(object).catch((error) => {
      if (!(error instanceof KubernetesError || hasCode(error, 'Conflict'))) throw error;
      errors.set(object, `${formatObjectId(object)}: ${error.message}`);
    });
  await pMap(objects, attemptWrite, { concurrency: WRITE_CONCURRENCY });
  return errors;
}

/** Compares only what `desired` sets, which excludes other labels and the rules that the controller manager adds. */
function isUpToDate(existing: ManagedObject, desired: ManagedObject): boolean {
  const { metadata, ...fields } = desired;
  return hasProperties(existing, fields) && hasProperties(existing.metadata.labels, metadata.labels);
}

function hasProperties(actual: object = {}, expected: object = {}): boolean {
  return Object.entries(expected).every(([name, value]) => isDeepStrictEqual(Reflect.get(actual, name), value));
}

function hasDifferentRoleRef(existing: ManagedObject, desired: ManagedObject): boolean {
  return 'roleRef' in existing && 'roleRef' in desired && !isDeepStrictEqual(existing.roleRef, desired.roleRef);
}
