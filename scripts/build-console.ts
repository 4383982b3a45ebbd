import { readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { build, type Metafile } from 'esbuild';

const SOURCE_DIRECTORY = 'clients/console';
const SCRIPT_ENTRY_POINT = `${SOURCE_DIRECTORY}/main.tsx`;
const STYLESHEET_ENTRY_POINT = `${SOURCE_DIRECTORY}/styles/console.css`;
const ICON_ENTRY_POINT = `${SOURCE_DIRECTORY}/icon.svg`;

/** Writes `index.html` and `assets/` to `outputDirectory`. The name of each asset includes a hash of its content. */
export async function buildConsole(outputDirectory: string): Promise<Metafile> {
  const { metafile } = await build({
    entryPoints: [SCRIPT_ENTRY_POINT, STYLESHEET_ENTRY_POINT, ICON_ENTRY_POINT],
    outdir: join(outputDirectory, 'assets'),
    entryNames: '[name]-[hash]',
    // Each chunk lists the file names of the chunks that it imports, so short names reduce the download.
    chunkNames: '[hash]',
    loader: { '.svg': 'copy' },
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    target: ['chrome123', 'firefox128', 'safari17.5'],
    metafile: true,
    logLevel: 'warning',
  });
  const template = await readFile(join(SOURCE_DIRECTORY, 'index.html'), 'utf8');
  await writeFile(join(outputDirectory, 'index.html'), template.replace('<!-- assets -->', buildAssetTags(metafile)));
  return metafile;
}

function buildAssetTags(metafile: Metafile): string {
  const script = findOutput(metafile, SCRIPT_ENTRY_POINT);
  const stylesheet = findOutput(metafile, STYLESHEET_ENTRY_POINT);
  const icon = findOutput(metafile, ICON_ENTRY_POINT);
  // The browser fetches preloaded chunks in parallel with the script, instead of after it has parsed the script.
  const staticImports = script.imports.filter(({ kind }) => kind === 'import-statement');
  return [
    `<link rel="icon" href="${toAssetUrl(icon.path)}">`,
    `<link rel="stylesheet" href="${toAssetUrl(stylesheet.path)}">`,
    ...staticImports.map(({ path }) => `<link rel="modulepreload" href="${toAssetUrl(path)}">`),
    `<script type="module" src="${toAssetUrl(script.path)}"></script>`,
  ].join('\n    ');
}

function findOutput({ outputs }: Metafile, inputPath: string) {
  for (const [path, { inputs, imports }] of Object.entries(outputs)) {
    if (inputPath in inputs) return { path, imports };
  }
  throw new Error(`no output of the console build contains the input ${inputPath}`);
}

function toAssetUrl(outputPath: string): string {
  return `/assets/${basename(outputPath)}`;
}
