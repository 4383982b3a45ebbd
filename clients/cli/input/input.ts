import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { FleetgateError, getErrorMessage } from '../../../shared/platform/errors/fleetgate-error.ts';
import { printProgress } from '../output/output.ts';

/** The path that stands for standard input. */
export const STANDARD_INPUT = '-';

const MANIFEST_FILE_PATTERN = /\.(ya?ml|json)$/i;

const MESSAGE_BY_ERROR_CODE: Record<string, string> = {
  ENOENT: 'there is no such file or directory',
  EISDIR: 'it is a directory',
  EACCES: 'permission denied',
};

/** Returns the name of `path` for use in messages. */
export function getInputName(path: string): string {
  return path === STANDARD_INPUT ? 'standard input' : path;
}

/** Reads the file at `path`, or standard input if `path` is `-`. */
export function readInput(path: string): Promise<Buffer> {
  if (path !== STANDARD_INPUT) return readFile(path).catch((error) => throwReadError(path, error));
  if (process.stdin.isTTY) printProgress('Reading standard input; end it with Ctrl-D.');
  return buffer(process.stdin);
}

/** Returns the files in `paths`, and the YAML and JSON files at any depth in its directories, without duplicates. */
export async function listManifestFiles(paths: string[]): Promise<string[]> {
  const visitedPaths = new Set<string>();
  const files: string[] = [];

  /** A file that the user named explicitly (`isExplicit`) is included whatever its extension. */
  async function visitPath(path: string, { isExplicit }: { isExplicit: boolean }): Promise<void> {
    const stats = await stat(path).catch((error) => throwReadError(path, error));
    if (!stats.isDirectory() && !isExplicit && !MANIFEST_FILE_PATTERN.test(path)) return;

    // A pipe, such as that of `<(command)`, has no real path.
    const realPath = stats.isFIFO() || stats.isSocket() ? path : await realpath(path);
    if (visitedPaths.has(realPath)) return;
    visitedPaths.add(realPath);

    if (!stats.isDirectory()) {
      files.push(path);
      return;
    }
    const entryNames = await readdir(path).catch((error) => throwReadError(path, error));
    for (const entryName of entryNames.sort()) {
      if (!entryName.startsWith('.')) await visitPath(join(path, entryName), { isExplicit: false });
    }
  }

  for (const path of new Set(paths)) {
    if (path === STANDARD_INPUT) files.push(path);
    else await visitPath(path, { isExplicit: true });
  }
  return files;
}

function throwReadError(path: string, error: NodeJS.ErrnoException): never {
  const detail = MESSAGE_BY_ERROR_CODE[error.code ?? ''] ?? getErrorMessage(error);
  throw new FleetgateError('Invalid', `cannot read ${path}: ${detail}`);
}
