import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

let tempRoot = process.env.FLEETGATE_TEMP_ROOT;

/** Creates a private directory. It is removed when the test run, or this process, ends. */
export function createTempDirectory(name = 'dir'): string {
  tempRoot ??= createTempRoot();
  return mkdtempSync(join(tempRoot, `${name}-`));
}

export function createTempFile(name: string, content: string | Uint8Array): string {
  const path = join(createTempDirectory('file'), name);
  writeFileSync(path, content, { mode: 0o600 });
  return path;
}

/** The name is short because Unix sockets are created under it, and their paths have a length limit. */
export function createTempRoot(): string {
  const path = mkdtempSync(join(tmpdir(), 'fg-'));
  process.once('exit', () => rmSync(path, { recursive: true, force: true, maxRetries: 3 }));
  return path;
}
