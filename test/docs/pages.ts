import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { REPOSITORY_ROOT } from '../lab/programs.ts';

/** The paths of all documentation pages, relative to the repository's root. */
export const PAGES = ['README.md', ...listMarkdownFiles('docs'), ...listMarkdownFiles('examples')];

export function readPage(page) {
  return readFileSync(join(REPOSITORY_ROOT, page), 'utf8');
}

export function listMarkdownFiles(directory) {
  return readdirSync(join(REPOSITORY_ROOT, directory), { recursive: true })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `${directory}/${name}`);
}

/** Returns the content of each fenced code block of `language` in `page`. */
export function readCodeBlocks(page, language) {
  const pattern = new RegExp(`^ *\`\`\`${language}\\n(?<code>.*?)^ *\`\`\``, 'gms');
  return [...readPage(page).matchAll(pattern)].map((match) => match.groups.code);
}
