/** Checks the source against rules.ts, and exits with 1 on a violation. */
import { readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { findViolations } from './violations.ts';

const SOURCE_DIRECTORIES = ['shared', 'functions', 'infra', 'clients', 'scripts', 'schemas'];

process.chdir(join(import.meta.dirname, '../..'));
const paths = SOURCE_DIRECTORIES.flatMap((directory) =>
  readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.tsx?$/.test(name))
    .map((name) => `${directory}/${name.replaceAll(sep, '/')}`),
);
const violations = findViolations(new Map(paths.map((path) => [path, readFileSync(path, 'utf8')])));

for (const violation of violations) console.error(violation);
console.log(`Checked the architecture rules in ${paths.length} files: ${violations.length} violations.`);
process.exitCode = violations.length > 0 ? 1 : 0;
