import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson } from '../../../../shared/platform/documents/parse-json.ts';
import { generateText, SEEDED_RUNS } from '../../../lab/properties.ts';

const parseText = (text) => parseJson(text, 'the input');
const wrapInArrays = (depth, json) => '['.repeat(depth) + json + ']'.repeat(depth);

test('returns the same value as JSON.parse', () => {
  const property = fc.property(fc.json(), (text) => {
    expect(parseText(text)).toEqual(JSON.parse(text));
  });
  fc.assert(property, SEEDED_RUNS);
});

test('accepts 100 levels and rejects 101, for any content of the strings', () => {
  const property = fc.property(generateText(...'[]{}",\\'), (text) => {
    const literal = JSON.stringify(text);
    expect(() => parseText(`[${literal},${wrapInArrays(99, literal)}]`)).not.toThrow();
    expect(() => parseText(`[${literal},${wrapInArrays(100, literal)}]`)).toThrow('nested more than 100 levels');
  });
  fc.assert(property, SEEDED_RUNS);
});

test('rejects text that is truncated at any index, and quotes none of it', () => {
  const property = fc.property(fc.jsonValue(), fc.nat(), (value, truncationIndex) => {
    const text = JSON.stringify({ token: 'hunter2', value });
    const truncatedText = text.slice(0, truncationIndex % text.length);
    expect(() => parseText(truncatedText)).toThrow(/^the input is not valid JSON; is it cut short\?$/);
  });
  fc.assert(property, SEEDED_RUNS);
});

test('rejects a value count that could exhaust memory', () => {
  expect(() => parseText(`[${'0,'.repeat(10_000_000)}0]`)).toThrow('holds over 10000000 values');
});
