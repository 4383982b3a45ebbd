import { expect, test } from 'vitest';
import { assertCanonicalKey } from '../../../../shared/domain/secret-stores/secret-key.ts';

test.each([
  '',
  '/',
  '..',
  'a/../b',
  './a',
  'a//b',
  'a/',
  'a\nb',
  'a\0',
  '\ud800',
  'arn:aws:x',
  'ARN:x',
  'a'.repeat(2049),
])('key %# is rejected', (key) => expect(() => assertCanonicalKey(key)).toThrow(/^the key /));
