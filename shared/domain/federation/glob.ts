/**
 * Key patterns follow Go's `path.Match`, except that a character class never matches `/`, and that a whole segment `**`
 * matches any number of segments (at least one when it is last). `${issuer}` and `${namespace}` match as literal text.
 */
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import { ANY_SEQUENCE, matchWildcard, type WildcardPattern } from './wildcard.ts';

interface GlobVariables {
  issuer?: string;
  namespace?: string;
}

interface Glob {
  variables: (keyof GlobVariables)[];
  /** Returns false if the pattern uses a variable that is missing from `values`. */
  matchesKey(key: string, values?: GlobVariables): boolean;
}

type Variable = { variable: keyof GlobVariables };
type CharacterClass = { isNegated: boolean; ranges: { low: number; high: number }[] };
type CharacterPattern = string | CharacterClass;
type Token = CharacterPattern | Variable | typeof ANY_SEQUENCE;
type SegmentPattern = readonly Token[];

const ANY_CHARACTER: CharacterClass = { isNegated: true, ranges: [] };

const isVariable = (token: Token): token is Variable => typeof token === 'object' && 'variable' in token;
const getCodePoint = (character: string) => character.codePointAt(0) ?? 0;
const createSyntaxError = (message: string) => new FleetgateError('Invalid', message);

/** Throws `Invalid` for a pattern that Go considers malformed, and for an unknown variable. */
export function parseGlob(pattern: string): Glob {
  const segments = parseSegments(pattern);
  const variables = segments.flat().flatMap((token) => (isVariable(token) ? token.variable : []));
  const pathPattern = expandDoubleStars(segments);

  return {
    variables,
    matchesKey(key, values = {}) {
      if (!variables.every((name) => values[name])) return false;
      const keySegments = key.split('/').map((keySegment) => [...keySegment]);
      return matchWildcard(pathPattern, keySegments, (segment, characters) => {
        const characterPatterns =
          variables.length > 0 ? substituteVariables(segment, values) : (segment as WildcardPattern<CharacterPattern>);
        return matchWildcard(characterPatterns, characters, matchesCharacter);
      });
    },
  };
}

function expandDoubleStars(segments: SegmentPattern[]): WildcardPattern<SegmentPattern> {
  return segments.flatMap((segment, index): WildcardPattern<SegmentPattern> => {
    const isDoubleStar = segment.length === 2 && segment.every((token) => token === ANY_SEQUENCE);
    if (!isDoubleStar) return [segment];
    const anySegment: SegmentPattern = [ANY_SEQUENCE];
    return index === segments.length - 1 ? [anySegment, ANY_SEQUENCE] : [ANY_SEQUENCE];
  });
}

function substituteVariables(segment: SegmentPattern, values: GlobVariables): WildcardPattern<CharacterPattern> {
  return segment.flatMap(
    (token): WildcardPattern<CharacterPattern> => (isVariable(token) ? [...(values[token.variable] ?? '')] : [token]),
  );
}

function matchesCharacter(pattern: CharacterPattern, character: string): boolean {
  if (typeof pattern === 'string') return pattern === character;
  const codePoint = getCodePoint(character);
  const isInRange = pattern.ranges.some(({ low, high }) => low <= codePoint && codePoint <= high);
  return isInRange !== pattern.isNegated;
}

function parseSegments(pattern: string): SegmentPattern[] {
  // Each `consume` function removes the characters that it parses from the start of `input`.
  const input = [...pattern];
  let segment: Token[] = [];
  const segments = [segment];
  while (input.length > 0) {
    const token = consumeToken(input);
    if (token === '/') {
      segment = [];
      segments.push(segment);
    } else {
      segment.push(token);
    }
  }
  return segments;
}

function consumeToken(input: string[]): Token {
  if (input[0] === '$' && input[1] === '{') return consumeVariable(input);
  if (consumeCharacter(input, '[')) return consumeClassBody(input);
  if (consumeCharacter(input, '*')) return ANY_SEQUENCE;
  if (consumeCharacter(input, '?')) return ANY_CHARACTER;
  return consumeLiteral(input);
}

/** Returns false, and consumes nothing, if the next character is not `expected`. */
function consumeCharacter(input: string[], expected: string): boolean {
  if (input[0] !== expected) return false;
  input.shift();
  return true;
}

function consumeLiteral(input: string[]): string {
  consumeCharacter(input, '\\');
  const character = input.shift();
  if (character === undefined) throw createSyntaxError('ends in a backslash that escapes nothing');
  return character;
}

function consumeVariable(input: string[]): Variable {
  const placeholder = input.splice(0, input.indexOf('}') + 1).join('');
  const variable = placeholder.slice(2, -1);
  if (variable === 'issuer' || variable === 'namespace') return { variable };
  throw createSyntaxError(`has a variable other than \${issuer} and \${namespace}; write \\$ for a plain dollar sign`);
}

/** Consumes the rest of a character class, after its `[`. */
function consumeClassBody(input: string[]): CharacterClass {
  const characterClass: CharacterClass = { isNegated: consumeCharacter(input, '^'), ranges: [] };
  do {
    const low = consumeRangeBound(input);
    const high = consumeCharacter(input, '-') ? consumeRangeBound(input) : low;
    characterClass.ranges.push({ low, high });
  } while (!consumeCharacter(input, ']'));
  return characterClass;
}

function consumeRangeBound(input: string[]): number {
  if (input.length === 0) throw createSyntaxError('has a "[" that is never closed');
  if (input[0] === '-' || input[0] === ']') throw createSyntaxError(`has a class with a misplaced "${input[0]}"`);
  return getCodePoint(consumeLiteral(input));
}
