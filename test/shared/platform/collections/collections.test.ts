import { expect, test } from 'vitest';
import { groupBy, splitIntoChunks } from '../../../../shared/platform/collections/collections.ts';

test.each([
  { items: [], expected: [] },
  { items: [1], expected: [[1]] },
  { items: [1, 2], expected: [[1, 2]] },
  { items: [1, 2, 3], expected: [[1, 2], [3]] },
])('splitIntoChunks splits $items into chunks of at most 2 items, none of them empty', ({ items, expected }) => {
  expect(splitIntoChunks(items, 2)).toEqual(expected);
});

test('groupBy accepts any iterable, and preserves the order of keys and of items', () => {
  const groups = groupBy(new Set(['bb', 'a', 'cc']), (word) => word.length);
  expect([...groups]).toEqual([
    [2, ['bb', 'cc']],
    [1, ['a']],
  ]);
});

test('groupBy returns no group for no items', () => {
  expect(groupBy([], String).size).toBe(0);
});
