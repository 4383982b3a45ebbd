import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { REPOSITORY_ROOT } from '../lab/programs.ts';
import { listMarkdownFiles, PAGES, readPage } from './pages.ts';

const RELATIVE_LINK_PATTERN = /\]\((?!https?:)(?<file>[^)#]*)(?:#(?<anchor>[^)]*))?\)/g;

function listAnchors(page) {
  const headings = [...readPage(page).matchAll(/^#+ (?<heading>.*)$/gm)].map((match) => match.groups.heading);
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function isValidLink(page, { file, anchor }) {
  const targetPath = file ? join(dirname(page), file) : page;
  if (!existsSync(join(REPOSITORY_ROOT, targetPath))) return false;
  return !anchor || listAnchors(targetPath).includes(anchor);
}

it('has no broken relative link', () => {
  const brokenLinks = [];
  for (const page of PAGES) {
    for (const match of readPage(page).matchAll(RELATIVE_LINK_PATTERN)) {
      if (!isValidLink(page, match.groups)) brokenLinks.push(`${page}: ${match[0]}`);
    }
  }
  expect(brokenLinks).toEqual([]);
});

it('lists every page in the README', () => {
  const readme = readPage('README.md');
  const unlistedPages = listMarkdownFiles('docs').filter((page) => !readme.includes(`(${page})`));
  expect(unlistedPages).toEqual([]);
});
