import { mkdir, readlink, realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { enforcePrivateDirectoryPermissions } from './private-permissions.ts';

/** A directory that already exists keeps its permissions. */
export async function createPrivateDirectory(path: string): Promise<void> {
  const firstCreatedPath = await mkdir(path, { recursive: true, mode: 0o700 });
  if (firstCreatedPath) await enforcePrivateDirectoryPermissions(path);
}

/** Works like `realpath`, but also accepts a file, or the target of a symbolic link, that does not exist yet. */
export async function resolveSymlinks(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT' || dirname(path) === path) throw error;
    const directory = await resolveSymlinks(dirname(path));
    const target = await readlink(path).catch(() => undefined);
    return target ? resolveSymlinks(resolve(directory, target)) : join(directory, basename(path));
  }
}
