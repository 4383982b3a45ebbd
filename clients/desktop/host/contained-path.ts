import { realpath } from 'node:fs/promises';
import { join, sep } from 'node:path';

/**
 * Returns the real path of `relativePath` under `directory`. It returns undefined when the file is missing, or when a
 * symbolic link points outside `directory`.
 */
export async function resolveContainedPath(directory: string, relativePath: string): Promise<string | undefined> {
  const realDirectory = await realpath(directory).catch(() => undefined);
  const realPath = await realpath(join(directory, relativePath)).catch(() => undefined);
  return realDirectory && realPath?.startsWith(realDirectory + sep) ? realPath : undefined;
}
