import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

const PACKAGE_DIRECTORY = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const NOTICE_FILE_NAME = /^(licen[cs]e|notice)/i;
const SEPARATOR = `\n${'-'.repeat(80)}\n`;

/** Returns the licence of every package in `metafiles`. Those licences require that each copy includes their text. */
export function buildLicenceNotices(metafiles: Metafile[]): string {
  const inputPaths = metafiles.flatMap(({ inputs }) => Object.keys(inputs));
  const packageDirectories = new Set(inputPaths.flatMap((path) => PACKAGE_DIRECTORY.exec(path)?.[0] ?? []));
  return [...packageDirectories].map(readPackageNotice).sort().join(SEPARATOR);
}

function readPackageNotice(packageDirectory: string): string {
  const readPackageFile = (fileName: string) => readFileSync(join(packageDirectory, fileName), 'utf8');
  const { name, version, license } = JSON.parse(readPackageFile('package.json'));
  const noticeFileNames = readdirSync(packageDirectory).filter((fileName) => NOTICE_FILE_NAME.test(fileName));
  return [`${name} ${version} (${license})`, ...noticeFileNames.map(readPackageFile)].join('\n\n');
}
