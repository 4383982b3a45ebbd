import { expect, test } from 'vitest';
import { parseBearerToken } from '../../../../shared/platform/http/credentials.ts';

test.each([
  { header: 'bearer  abc ', expected: 'abc' },
  { header: 'Basic abc', expected: undefined },
  { header: 'Bearer ', expected: undefined },
  { header: undefined, expected: undefined },
])('the bearer token of the header $header is $expected', ({ header, expected }) => {
  expect(parseBearerToken(header)).toBe(expected);
});
