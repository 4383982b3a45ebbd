import { writeFile } from 'node:fs/promises';
import { buildEditorSchemas } from './editor-schemas.ts';

for (const [fileName, text] of Object.entries(buildEditorSchemas())) {
  await writeFile(new URL(fileName, import.meta.url), text);
}
