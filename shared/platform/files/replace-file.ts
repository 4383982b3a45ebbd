import { chmod, stat, writeFile } from 'node:fs/promises';
import writeFileAtomic from 'write-file-atomic';

const OWNER_ONLY_MODE = 0o600;

interface ReplaceFileOptions {
  /** Default: only the owner may read and write. */
  mode?: number;
  /** Restricts access to the temporary file, before any content is written to it. */
  makePrivate?(tempPath: string): Promise<void>;
}

/**
 * Writes a private temporary file beside `path` and renames it, so that `path` always holds a complete file, both for a
 * concurrent reader and after a failure at any step.
 */
export async function replaceFile(path: string, content: string | Uint8Array, options: ReplaceFileOptions = {}) {
  const { mode = OWNER_ONLY_MODE, makePrivate = (tempPath) => chmod(tempPath, OWNER_ONLY_MODE) } = options;
  const stats = await stat(path).catch(() => undefined);
  // The rename would replace a pipe, or the null device, with a regular file.
  if (stats && !stats.isFile()) throw new Error(`${path} is not a regular file`);

  // The library treats a short write, which a full disk causes, as a success. So it writes nothing, and this hook does.
  async function writeTempFile(tempPath: string): Promise<void> {
    await makePrivate(tempPath);
    await writeFile(tempPath, content);
  }
  await writeFileAtomic(path, '', { mode, tmpfileCreated: writeTempFile });
}
