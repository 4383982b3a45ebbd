import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildEditorSchemas } from '../../schemas/editor-schemas.ts';
import { REPOSITORY_ROOT } from '../lab/programs.ts';

test('the published schemas are current; `npm run schemas` writes them', () => {
  const directory = join(REPOSITORY_ROOT, 'schemas');
  const fileNames = readdirSync(directory).filter((name) => name.endsWith('.json'));
  const textByFileName = Object.fromEntries(
    fileNames.map((name) => [name, readFileSync(join(directory, name), 'utf8')]),
  );
  expect(textByFileName).toEqual(buildEditorSchemas());
});
