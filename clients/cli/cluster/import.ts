import { parseRbacList, type RbacObject } from '../../../shared/domain/rbac/objects.ts';
import { decodeText } from '../../../shared/platform/documents/decode-text.ts';
import { decompressIfGzipped } from '../../../shared/platform/documents/decompress.ts';
import { parseDocuments } from '../../../shared/platform/documents/parse-documents.ts';
import { FleetgateError, getErrorMessage } from '../../../shared/platform/errors/fleetgate-error.ts';
import { connectHub } from '../../login/hub-connection.ts';
import { getInputName, readInput } from '../input/input.ts';
import { printProgress } from '../output/output.ts';
import { printPhase } from './readiness.ts';

/** This is slightly less than Node's maximum string length. */
const MAX_DECOMPRESSED_BYTES = 500 * 2 ** 20;

interface ImportFlags {
  filename: string;
  source?: string;
}

export async function importDump(clusterId: string, { filename, source }: ImportFlags): Promise<void> {
  const inputName = getInputName(filename);
  const bytes = await decompressIfGzipped(await readInput(filename), MAX_DECOMPRESSED_BYTES, inputName);
  const { objects, skippedCount } = parseDump(decodeText(bytes), inputName);
  printProgress(`Read ${objects.length} roles and bindings`);
  if (skippedCount > 0) printProgress(`Warning: passed over ${skippedCount} object(s) whose kind is neither`);

  const hub = await connectHub();
  printPhase(await hub.putSnapshot(clusterId, { kind: 'List', items: objects }, { source }));
}

export async function removeSource(clusterId: string, source: string): Promise<void> {
  const hub = await connectHub();
  printPhase(await hub.removeSource(clusterId, source));
}

/** Returns the roles and bindings among the lists and single objects in `text`, and the count of all other objects. */
function parseDump(text: string, inputName: string): { objects: RbacObject[]; skippedCount: number } {
  const documents = parseDocuments(text, inputName).filter((document) => document != null);
  if (documents.length === 0) throw new FleetgateError('Invalid', `${inputName} is empty`);
  const lists = documents.map(toList);
  try {
    const objects = lists.flatMap(parseRbacList);
    const totalCount = lists.reduce((sum, { items }) => sum + (items?.length ?? 0), 0);
    return { objects, skippedCount: totalCount - objects.length };
  } catch (error) {
    throw new FleetgateError('Invalid', `${inputName}: ${getErrorMessage(error)}`);
  }
}

/** Wraps a single Kubernetes object in a List. Any other document is left for `parseRbacList` to validate. */
function toList(document: unknown): { kind?: string; items?: unknown[] } {
  const fields = Object(document);
  const isSingleObject = 'metadata' in fields && !('items' in fields);
  return isSingleObject ? { kind: 'List', items: [fields] } : fields;
}
