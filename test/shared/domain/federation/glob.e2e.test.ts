import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseGlob } from '../../../../shared/domain/federation/glob.ts';
import { hasCode } from '../../../../shared/platform/errors/fleetgate-error.ts';
import { runGo } from '../../../lab/go.ts';
import { isToolMissing } from '../../../lab/programs.ts';

const PATTERN_TOKENS = [
  ...'aabbc//***??[]^-\\é世',
  '[a-c]',
  '[^a]',
  '[b/]',
  '[\\]a]',
  '[c-a]',
  '[é-世]',
  '\\*',
  '\\/',
  '**',
];

/** Returns the result in the form that path-match.go prints. */
function getMatchResult({ pattern, key }) {
  try {
    return parseGlob(pattern).matchesKey(key) ? 'yes' : 'no';
  } catch (error) {
    if (hasCode(error, 'Invalid')) return 'malformed';
    throw error;
  }
}

/** Each key is derived from its pattern, because a random key would almost never match. */
function generateCases() {
  const wildcardText = fc
    .array(fc.constantFrom(...'aabc/*]-é世'), { maxLength: 2 })
    .map((characters) => characters.join(''));
  const toKeyPart = (token) => (/^[*?[]/.test(token) ? wildcardText : fc.constant(token.replace('\\', '')));
  const caseArbitrary = fc
    .array(fc.constantFrom(...PATTERN_TOKENS), { maxLength: 7 })
    .chain((tokens) =>
      fc.tuple(...tokens.map(toKeyPart)).map((keyParts) => ({ pattern: tokens.join(''), key: keyParts.join('') })),
    );
  return fc.sample(caseArbitrary, { numRuns: 40_000, seed: 1 });
}

function isComparableWithGo({ pattern, key }) {
  const hasDoubleStarSegment = /(^|\/)\*\*($|\\?\/)/.test(pattern);
  // Go's `*` advances by bytes, so contrary to its documentation it can end inside a character.
  const canSplitCharacter = /\*[?[]/.test(pattern) && /[é世]/.test(key);
  return !hasDoubleStarSegment && !canSplitCharacter;
}

/** Whether `key` can match only if a character class matches a slash. */
function needsSlashInClass({ pattern, key }) {
  const countSegments = (text) => text.split('/').length;
  return countSegments(key) > countSegments(pattern.replace(/\\[^/]|\[(\\.|[^\]])+\]/g, ''));
}

describe.skipIf(isToolMissing('go'))("against Go's path.Match", () => {
  test('agrees on generated patterns, apart from ** and classes that would match a slash', async () => {
    const cases = generateCases().filter(isComparableWithGo);
    const { stdout, stderr } = await runGo(fileURLToPath(new URL('path-match.go', import.meta.url)), {
      input: JSON.stringify(cases.map(({ pattern, key }) => [pattern, key])),
    });
    expect(stderr).toBe('');

    const goResults = JSON.parse(stdout);
    const expectedResults = cases.map((testCase, index) =>
      goResults[index] === 'yes' && needsSlashInClass(testCase) ? 'no' : goResults[index],
    );
    expect(cases.filter((testCase, index) => getMatchResult(testCase) !== expectedResults[index])).toEqual([]);
    for (const result of ['yes', 'no', 'malformed']) {
      expect(expectedResults.filter((expected) => expected === result).length).toBeGreaterThan(3000);
    }
  });
});
