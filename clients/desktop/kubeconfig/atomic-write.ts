import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { FleetgateError, getErrorMessage } from '../../../shared/platform/errors/fleetgate-error.ts';
import { replaceFile } from '../../../shared/platform/files/replace-file.ts';
import { createPrivateDirectory, resolveSymlinks } from './paths.ts';
import { enforcePrivateFilePermissions } from './private-permissions.ts';

/**
 * Replaces the kubeconfig at `path` by renaming a private temporary file. If `path` is a symbolic link, the link
 * remains and its target is replaced.
 */
export async function writeKubeconfigAtomically(path: string, text: string): Promise<void> {
  let targetPath: string;
  try {
    targetPath = await resolveSymlinks(path);
    await createPrivateDirectory(dirname(targetPath));
    await replaceFile(targetPath, text, { makePrivate: enforcePrivateFilePermissions });
  } catch (cause) {
    const message = `cannot write ${path}, which is unchanged: ${getErrorMessage(cause)}`;
    throw new FleetgateError('Unavailable', message, { cause });
  }
  // Windows cannot fsync a directory.
  if (process.platform === 'win32') return;
  await fsyncDirectory(dirname(targetPath)).catch((error) =>
    process.emitWarning(`${path} was replaced, but a power failure could still undo that: ${getErrorMessage(error)}`),
  );
}

async function fsyncDirectory(path: string): Promise<void> {
  const handle = await open(path, 'r');
  await handle.sync().finally(() => handle.close());
}
