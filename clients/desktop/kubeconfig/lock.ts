import { basename, dirname, join } from 'node:path';
import { lock } from 'proper-lockfile';
import { FleetgateError, getErrorMessage } from '../../../shared/platform/errors/fleetgate-error.ts';
import { createPrivateDirectory, resolveSymlinks } from './paths.ts';

/** The retries last longer than the lock of a killed Fleetgate process, which becomes stale after 10 s. */
const RETRY_OPTIONS = { retries: 150, factor: 1, minTimeout: 60, maxTimeout: 120, randomize: true };

/**
 * Runs `action` while holding `<path>.lock`, as kubectl does. Fleetgate's lock is a directory and kubectl's is a file,
 * so each excludes the other, and a lock that kubectl holds is never removed as stale.
 */
export async function runWithKubeconfigLock<T>(path: string, action: () => Promise<T>): Promise<T> {
  const linkPath = join(await resolveSymlinks(dirname(path)), basename(path));
  const targetPath = await resolveSymlinks(path);
  if (linkPath === targetPath) return runWithLock(targetPath, action);
  // kubectl locks the path that it was started with, which may be the symbolic link or its target.
  return runWithLock(linkPath, () => runWithLock(targetPath, action));
}

async function runWithLock<T>(path: string, action: () => Promise<T>): Promise<T> {
  await createPrivateDirectory(dirname(path));
  // The default `onCompromised` ends the process when a lock is lost, as after a suspend. With this one, the release
  // fails.
  const releaseLock = await lock(path, { realpath: false, retries: RETRY_OPTIONS, onCompromised() {} }).catch(
    (cause) => {
      const reason = ['ELOCKED', 'ENOTDIR'].includes(cause.code)
        ? `another program holds ${path}.lock. If none is running, delete the lock and try again`
        : getErrorMessage(cause);
      throw new FleetgateError('Conflict', `cannot lock ${path}: ${reason}`, { cause });
    },
  );
  return action().finally(releaseLock);
}
