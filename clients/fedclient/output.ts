import { readFile, stat } from 'node:fs/promises';
import { getErrorMessage } from '../../shared/platform/errors/fleetgate-error.ts';
import { replaceFile } from '../../shared/platform/files/replace-file.ts';
import { FedclientError } from './errors.ts';

/**
 * Replaces the file at `path` atomically, so that a reader sees either the old secret or the new one. It returns false,
 * without writing, when the file already has `value` and `mode`, because an application may reload on every change.
 */
export async function writeSecretFile(path: string, value: Buffer, mode = 0o600): Promise<boolean> {
  try {
    if (await isFileCurrent(path, value, mode)) return false;
    await replaceFile(path, value, { mode });
    return true;
  } catch (cause) {
    throw new FedclientError(`cannot write ${path}: ${getErrorMessage(cause)}`, { cause });
  }
}

async function isFileCurrent(path: string, value: Buffer, mode: number): Promise<boolean> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats?.isFile() || (stats.mode & 0o777) !== mode) return false;
  const content = await readFile(path).catch(() => undefined);
  return content !== undefined && value.equals(content);
}
