import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeContinueToken, encodeContinueToken } from '../../../../shared/platform/http/paging.ts';
import { ignoreInvalidInput, SEEDED_RUNS } from '../../../lab/properties.ts';

const MAX_SORT_KEY_BYTES = 1024;

test('a token decodes to the name that it was encoded from', () => {
  const property = fc.property(fc.string({ unit: 'grapheme' }), (name) => {
    expect(decodeContinueToken(encodeContinueToken(name))).toBe(name);
  });
  fc.assert(property, SEEDED_RUNS);
});

test('rejects a token whose name is too long for a sort key', () => {
  const property = fc.property(fc.constantFrom('a', 'é', '本'), fc.nat(1500), (character, length) => {
    const name = ignoreInvalidInput(() => decodeContinueToken(encodeContinueToken(character.repeat(length))));
    expect(Buffer.byteLength(name ?? '')).toBeLessThanOrEqual(MAX_SORT_KEY_BYTES);
  });
  fc.assert(property, SEEDED_RUNS);
});
