/** Errors that refer to a line of an input file. */
import type { DocumentPath } from '../../../shared/platform/documents/locate.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';

const MAX_LISTED_ERRORS = 30;

/** The location of a value in the input. The first element of `path` is the index of a document in `file`. */
export interface InputLocation {
  file: { name: string; text: string };
  path: DocumentPath;
}

export interface LocatedError {
  location: InputLocation;
  message: string;
}

/** Returns the location of the value at `relativePath` inside the value at `location`. */
export function getChildLocation({ file, path }: InputLocation, relativePath: DocumentPath): InputLocation {
  return { file, path: [...path, ...relativePath] };
}

export function locateError(manifestLocation: InputLocation, fieldPath: DocumentPath, message: string): LocatedError {
  return { location: getChildLocation(manifestLocation, fieldPath), message };
}

/** Creates one `Invalid` error whose message lists each of `errors` as `file:line: message`. */
export async function createInputError(errors: LocatedError[]): Promise<FleetgateError> {
  const { createLocator } = await import('../../../shared/platform/documents/locate.ts');
  const listedErrors = errors.slice(0, MAX_LISTED_ERRORS);
  const files = new Set(listedErrors.map(({ location }) => location.file));
  const locatorByFile = new Map([...files].map((file) => [file, createLocator(file.text)]));

  const lines = listedErrors.map(({ location, message }) => {
    const lineNumber = locatorByFile.get(location.file)?.(location.path);
    return `${location.file.name}:${lineNumber}: ${message}`;
  });
  const omittedCount = errors.length - listedErrors.length;
  if (omittedCount > 0) lines.push(`and ${omittedCount} more`);
  return new FleetgateError('Invalid', lines.join('\n'));
}
