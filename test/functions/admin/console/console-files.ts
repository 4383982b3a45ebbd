import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createTempDirectory } from '../../../lab/temp-files.ts';

export const SCRIPT_NAME = 'main-0123abcd.js';
export const SCRIPT_TEXT = 'document.title = "Fleetgate";\n';

const CONTENT_BY_PATH = {
  'console/index.html': `<!doctype html><script type="module" src="/assets/${SCRIPT_NAME}"></script>`,
  [`console/assets/${SCRIPT_NAME}`]: SCRIPT_TEXT,
  'bin/fleetgate.js': '// This file is outside the console, so the hub must not serve it.\n',
};

/** Writes a minimal build with the layout of dist/, and returns the value for the hub's `consoleDir` option. */
export function createConsoleDirectory(): string {
  const buildDirectory = createTempDirectory();
  for (const [path, content] of Object.entries(CONTENT_BY_PATH)) {
    const file = join(buildDirectory, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  }
  return join(buildDirectory, 'console');
}
