// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are key templates
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseGlob } from '../../../../shared/domain/federation/glob.ts';
import { ANY_SEQUENCE, matchWildcard } from '../../../../shared/domain/federation/wildcard.ts';

const matchesGlob = (pattern, key) => parseGlob(pattern).matchesKey(key);

test.each([
  ['db/*', 'db/creds', 'db/creds/old'],
  ['db/**', 'db/a/b/c', 'db'],
  ['**', '/app/db', undefined],
  ['**/tls', 'tls', 'a/tls/b'],
  ['a/**/z', 'a/z', 'a/bz'],
  ['a/**/z', 'a/b/c/z', 'b/a/z'],
  ['a**', 'abc', 'a/b'],
  ['a/***', 'a/b', 'a/b/c'],
  ['a[^x]b', 'a-b', 'a/b'],
  ['a[/x]b', 'axb', 'a/b'],
  ['a?b', 'a世b', 'a/b'],
  ['*??', '世界', '世'],
  ['a\\*', 'a*', 'ab'],
  ['\\${issuer}', '${issuer}', 'eu'],
])('%s allows %s and not %s', (pattern, allowed, denied) => {
  expect(matchesGlob(pattern, allowed)).toBe(true);
  if (denied) expect(matchesGlob(pattern, denied)).toBe(false);
});

test('a variable is a literal, whatever its value, and one without a value matches nothing', () => {
  const { matchesKey } = parseGlob('${issuer}/${namespace}/*');
  expect(matchesKey('eu/app/db', { issuer: 'eu', namespace: 'app' })).toBe(true);
  expect(matchesKey('eu/web/db', { issuer: 'eu', namespace: 'app' })).toBe(false);
  expect(matchesKey('eu/app/db', { issuer: 'eu', namespace: '*' })).toBe(false);
  expect(matchesKey('eu/a/b/db', { issuer: 'eu', namespace: 'a/b' })).toBe(false);
  expect(matchesKey('eu//db', { issuer: 'eu' })).toBe(false);
  expect(() => parseGlob('${cluster}/*')).toThrow('variable other than');
  expect(() => parseGlob('${issuer')).toThrow('variable other than');
});

test('no pattern takes more steps than its length times that of the name', () => {
  const elementArbitrary = fc.constantFrom('a', 'a', 'b', ANY_SEQUENCE);
  const itemsArbitrary = fc.array(fc.constantFrom(...'aaaaaaab'), { maxLength: 200, size: 'max' });
  fc.assert(
    fc.property(fc.array(elementArbitrary, { maxLength: 60, size: 'max' }), itemsArbitrary, (pattern, items) => {
      let stepCount = 0;
      matchWildcard(pattern, items, (element, item) => {
        stepCount += 1;
        return element === item;
      });
      return stepCount <= pattern.length * items.length;
    }),
  );
  // With full backtracking, each of these would take exponential time.
  expect(matchesGlob(`${'a*'.repeat(200)}b`, 'a'.repeat(2000))).toBe(false);
  expect(matchesGlob(`${'**/a*a*/'.repeat(100)}b`, `${'aaa/'.repeat(500)}c`)).toBe(false);
});
