import { posix } from 'node:path';
import { CODE_RULES, IMPORT_RULES } from './rules.ts';

/** The text of each source file, by its path from the root of the repository. */
export type SourceFiles = ReadonlyMap<string, string>;

type Import = { from: string; to: string };

/** Static, dynamic and type imports of source files. The formatter makes every specifier single-quoted. */
const RELATIVE_IMPORT = /(?:\bfrom |\bimport\(?\s*)'(\.\.?\/[^']+\.tsx?)'/g;

/** Returns one message for each violation of the rules, and for each cycle among files or directories. */
export function findViolations(files: SourceFiles): string[] {
  const imports = [...files].flatMap(([path, text]) => listImports(path, text));
  const directoryImports = imports
    .map(({ from, to }) => ({ from: posix.dirname(from), to: posix.dirname(to) }))
    .filter(({ from, to }) => from !== to);
  return [
    ...imports.filter((entry) => !isAllowedImport(entry)).map(({ from, to }) => `${from}: must not import ${to}`),
    ...findCycles(imports).map((cycle) => `cycle among files: ${cycle.join(' -> ')}`),
    ...findCycles(directoryImports).map((cycle) => `cycle among directories: ${cycle.join(' -> ')}`),
    ...[...files].flatMap(([path, text]) => findForbiddenCode(path, text)),
  ];
}

function listImports(path: string, text: string): Import[] {
  return [...text.matchAll(RELATIVE_IMPORT)].map(([, specifier = '']) => ({
    from: path,
    to: posix.join(posix.dirname(path), specifier),
  }));
}

function isAllowedImport({ from, to }: Import): boolean {
  const rule = IMPORT_RULES.find((candidate) => candidate.from.test(from));
  if (!rule) return false;
  const group = rule.from.exec(from)?.[1] ?? '';
  return rule.allowed.some((prefix) => to.startsWith(prefix.replace('$1', group)));
}

/** A depth-first search, which reports one cycle for each edge that leads back into the current path. */
function findCycles(edges: Import[]): string[][] {
  const targets = new Map<string, Set<string>>();
  for (const { from, to } of edges) targets.set(from, (targets.get(from) ?? new Set()).add(to));

  const cycles: string[][] = [];
  const visited = new Set<string>();
  function visitNode(node: string, path: string[]): void {
    if (path.includes(node)) cycles.push([...path.slice(path.indexOf(node)), node]);
    if (visited.has(node)) return;
    visited.add(node);
    for (const target of targets.get(node) ?? []) visitNode(target, [...path, node]);
  }
  for (const node of targets.keys()) visitNode(node, []);
  return cycles;
}

function findForbiddenCode(path: string, text: string): string[] {
  return CODE_RULES.flatMap(({ pattern, allowedIn, message }) => {
    const match = allowedIn.test(path) ? null : pattern.exec(text);
    return match ? `${path}:${text.slice(0, match.index).split('\n').length}: ${message}` : [];
  });
}
