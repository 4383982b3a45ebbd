import pMap from 'p-map';
import { validateManifest } from '../../../shared/domain/catalog/manifest.ts';
import { getQualifiedName, type Resource } from '../../../shared/domain/resources/kind.ts';
import { decodeText } from '../../../shared/platform/documents/decode-text.ts';
import { parseDocuments } from '../../../shared/platform/documents/parse-documents.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { formatFieldError } from '../../../shared/platform/validation/validate.ts';
import { getInputName, listManifestFiles, readInput } from '../input/input.ts';
import {
  createInputError,
  getChildLocation,
  type InputLocation,
  type LocatedError,
  locateError,
} from './located-errors.ts';

const READ_CONCURRENCY = 32;

export interface LocatedManifest {
  location: InputLocation;
  manifest: Resource;
}

interface LocatedValue {
  location: InputLocation;
  value: unknown;
}

/** Reads and validates every manifest in the files and directories of `paths`. Throws all validation errors as one. */
export async function readManifests(paths: string[]): Promise<LocatedManifest[]> {
  const files = await listManifestFiles(paths);
  const documents = (await pMap(files, readDocuments, { concurrency: READ_CONCURRENCY })).flat();
  if (documents.length === 0) {
    throw new FleetgateError('Invalid', `there are no manifests in ${paths.map(getInputName).join(' or ')}`);
  }

  const manifestById = new Map<string, LocatedManifest>();
  const errors: LocatedError[] = [];
  for (const { location, value } of documents.flatMap(flattenLists)) {
    const result = validateManifest(value);
    if ('errors' in result) {
      for (const error of result.errors) errors.push(locateError(location, error.path, formatFieldError(error)));
      continue;
    }
    const resourceId = getResourceId(result.value);
    const duplicate = manifestById.get(resourceId);
    if (duplicate) {
      const message = `metadata.name: ${resourceId} is in ${duplicate.location.file.name} too`;
      errors.push(locateError(location, ['metadata', 'name'], message));
      continue;
    }
    manifestById.set(resourceId, { location, manifest: result.value });
  }
  if (errors.length > 0) throw await createInputError(errors);
  return [...manifestById.values()];
}

export function getResourceId({ kind, metadata }: Resource): string {
  return `${kind} ${getQualifiedName(metadata)}`;
}

/** Reads the documents of one file, except empty ones. */
async function readDocuments(path: string): Promise<LocatedValue[]> {
  const file = { name: getInputName(path), text: decodeText(await readInput(path)) };
  return parseDocuments(file.text, file.name)
    .map((value, index) => ({ location: { file, path: [index] }, value }))
    .filter(({ value }) => value != null);
}

/** Replaces an array or a `List` with its items, recursively. */
function flattenLists({ location, value }: LocatedValue): LocatedValue[] {
  if (Array.isArray(value)) {
    return value.flatMap((item, index) => flattenLists({ location: getChildLocation(location, [index]), value: item }));
  }
  const { kind = 'List', items } = (value ?? {}) as { kind?: unknown; items?: unknown };
  const isList = String(kind).endsWith('List') && Array.isArray(items);
  if (isList) return flattenLists({ location: getChildLocation(location, ['items']), value: items });
  return [{ location, value }];
}
