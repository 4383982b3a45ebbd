import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** Returns the absolute path of `name` in `dist/functions`, and throws if it has not been built. */
export function getBundlePath(name: string): string {
  // This file and its built form, `dist/lib/cdk.js`, are both two directories below the package's root.
  const path = fileURLToPath(new URL(`../../dist/functions/${name}`, import.meta.url));
  if (!existsSync(path)) throw new Error(`${path} is missing; run npm run build`);
  return path;
}
