import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { REPOSITORY_ROOT } from '../../lab/programs.ts';
import { createTempDirectory } from '../../lab/temp-files.ts';

/** Copies the built file to a directory that has no package.json and no node_modules, and returns its path. */
export function copyStandaloneFedclient(): string {
  const path = join(createTempDirectory('fedclient'), 'fedclient.cjs');
  copyFileSync(join(REPOSITORY_ROOT, 'dist/bin/fedclient.cjs'), path);
  return path;
}
