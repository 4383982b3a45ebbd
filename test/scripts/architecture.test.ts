import { expect, it } from 'vitest';
import { findViolations } from '../../scripts/architecture/violations.ts';

const checkFiles = (files) => findViolations(new Map(Object.entries(files)));

it('accepts imports that point toward the platform', () => {
  const violations = checkFiles({
    'functions/admin/app.ts': "import { a } from '../../shared/api/a.ts'; import { r } from './routes/r.ts';",
    'shared/api/a.ts': "import type { B } from '../domain/b/b.ts';",
    'shared/domain/b/b.ts': "import { c } from '../../platform/c/c.ts';",
  });
  expect(violations).toEqual([]);
});

it.each([
  ['shared/platform/a/a.ts', "import type { B } from '../../domain/b/b.ts';", 'shared/domain/b/b.ts'],
  ['shared/domain/a/a.ts', "export { b } from '../../api/b.ts';", 'shared/api/b.ts'],
  ['functions/review/a.ts', "await import('../admin/b.ts');", 'functions/admin/b.ts'],
  ['clients/api/a.ts', "import '../../functions/admin/b.ts';", 'functions/admin/b.ts'],
  ['shared/unknown-layer/a.ts', "import '../platform/b/b.ts';", 'shared/platform/b/b.ts'],
])('rejects an upward import in %s', (path, text, target) => {
  expect(checkFiles({ [path]: text })).toEqual([`${path}: must not import ${target}`]);
});

it('finds a cycle among files, and one between a directory and its subdirectory', () => {
  expect(checkFiles({ 'clients/a/a.ts': "import './b.ts';", 'clients/a/b.ts': "import './a.ts';" })).toEqual([
    'cycle among files: clients/a/a.ts -> clients/a/b.ts -> clients/a/a.ts',
  ]);
  expect(checkFiles({ 'clients/a/a.ts': "import './b/b.ts';", 'clients/a/b/b.ts': "import '../c.ts';" })).toEqual([
    'cycle among directories: clients/a -> clients/a/b -> clients/a',
  ]);
});

it('lets only repositories call the table and construct keys', () => {
  const text = "const key = { pk: 'spec#a', sk: 'b' };\nawait cache.table.get<string>(key);";
  expect(checkFiles({ 'shared/domain/a/repository.ts': text })).toEqual([]);
  expect(checkFiles({ 'functions/admin/a.ts': text })).toEqual([
    'functions/admin/a.ts:2: only a repository may call the table',
    'functions/admin/a.ts:1: only a repository may construct or read a key',
  ]);
});

it('lets only the clock read the time', () => {
  expect(checkFiles({ 'shared/platform/clock/clock.ts': 'Date.now()' })).toEqual([]);
  expect(checkFiles({ 'clients/cli/a.ts': 'new Date()' })).toEqual(['clients/cli/a.ts:1: take the time from a Clock']);
});
