import {
  type FieldError,
  formatFieldError,
  formatFieldPath,
  validateSchema,
} from '../../platform/validation/validate.ts';
import { AdmissionError } from '../resources/admission-error.ts';
import { getQualifiedName, type Resource } from '../resources/kind.ts';
import type { ManifestError } from '../resources/results.ts';
import { KINDS } from './kinds.ts';

/** Validates a manifest of any kind that the hub stores. */
export function validateManifest(document: unknown): { value: Resource } | { errors: FieldError[] } {
  const kindName = (document as Partial<Resource> | null)?.kind;
  const kind = KINDS.find((candidate) => candidate.kind === kindName);
  if (kind) return validateSchema(kind.schema, document);
  const cause =
    kindName === undefined ? 'is required' : `${JSON.stringify(kindName)} is not a kind that the hub stores`;
  const kindNames = KINDS.map((candidate) => candidate.kind).join(', ');
  return { errors: [{ path: ['kind'], message: `${cause}; use one of ${kindNames}` }] };
}

/** Validates the manifests of one request. Throws an AdmissionError for those that are invalid or repeated. */
export function parseManifests(documents: unknown[]): Resource[] {
  const errors: ManifestError[] = [];
  const manifests = new Map<string, Resource>();
  for (const [index, document] of documents.entries()) {
    const result = validateManifest(document);
    if ('errors' in result) {
      const field = formatFieldPath(result.errors[0]?.path ?? []) || undefined;
      errors.push({ index, field, message: `items[${index}]: ${result.errors.map(formatFieldError).join('; ')}` });
      continue;
    }
    const id = `${result.value.kind} ${getQualifiedName(result.value.metadata)}`;
    if (manifests.has(id)) errors.push({ index, message: `${id}: is specified twice` });
    manifests.set(id, result.value);
  }
  if (errors.length > 0) throw new AdmissionError(errors);
  return [...manifests.values()];
}
