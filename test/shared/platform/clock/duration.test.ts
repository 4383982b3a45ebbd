import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDuration } from '../../../../shared/platform/clock/duration.ts';
import { SEEDED_RUNS } from '../../../lab/properties.ts';

test.each([
  { text: '250ms', expectedMs: 250 },
  { text: '1.5s', expectedMs: 1500 },
  { text: '1h30m', expectedMs: 5_400_000 },
  { text: '2d', expectedMs: 172_800_000 },
])('parses $text as $expectedMs ms', ({ text, expectedMs }) => {
  expect(parseDuration(text)).toBe(expectedMs);
});

test('a duration is the sum of its terms', () => {
  const property = fc.property(fc.nat(999), fc.nat(999), fc.nat(999), (hours, minutes, seconds) => {
    expect(parseDuration(`${hours}h${minutes}m${seconds}s`)).toBe(((hours * 60 + minutes) * 60 + seconds) * 1000);
  });
  fc.assert(property, SEEDED_RUNS);
});

test.each(['', '5', 'm', '5 m', '-5m', '-5s', '5min', '5M', '1h 30m', '1w', '1s'.repeat(33)])(
  'returns undefined for %j',
  (text) => {
    expect(parseDuration(text)).toBeUndefined();
  },
);
