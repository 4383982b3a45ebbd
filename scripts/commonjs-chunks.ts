import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Plugin, transform } from 'esbuild';

const MODULE_URL_DECLARATION = "const moduleUrl = require('node:url').pathToFileURL(__filename).href;";

/**
 * Writes a split bundle as CommonJS, since esbuild can split only ES modules. Node's ES module loader adds about 20% to
 * the duration of a short command, and far more on versions where importing `node:http` loads all of `fetch`.
 */
export function createCommonjsChunksPlugin(): Plugin {
  return {
    name: 'commonjs-chunks',
    setup({ initialOptions, onEnd }) {
      const outputDirectory = initialOptions.outdir ?? '.';
      initialOptions.write = false;
      onEnd(async ({ outputFiles = [] }) => {
        await mkdir(outputDirectory, { recursive: true });
        await writeFile(join(outputDirectory, 'package.json'), '{ "type": "commonjs" }\n');
        for (const { path, text } of outputFiles) {
          const code = await toCommonjs(text);
          const isExecutable = code.startsWith('#!');
          await writeFile(path, code, { mode: isExecutable ? 0o755 : 0o644 });
        }
      });
    },
  };
}

async function toCommonjs(moduleCode: string): Promise<string> {
  const declarations = moduleCode.includes('import.meta.url') ? MODULE_URL_DECLARATION : '';
  const { code } = await transform(moduleCode, {
    format: 'cjs',
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'moduleUrl' },
    banner: `'use strict';${declarations}`,
    // Identifiers are not minified, so that stack traces remain readable.
    minifyWhitespace: true,
    lineLimit: 200,
  });
  return code;
}
