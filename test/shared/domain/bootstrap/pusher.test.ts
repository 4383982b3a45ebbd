import { expect, test } from 'vitest';
import { buildCronSchedule } from '../../../../shared/domain/bootstrap/pusher.ts';

test.each([
  [1, /^0-59\/1 \* \* \* \*$/],
  [1.5, /^0-59\/1 \* /],
  [5, /^[0-4]-59\/5 \* /],
  [45, /^\d+-59\/30 \* /],
  [90, /^\d+ \* /],
  [7 * 60, /^\d+ [0-5]-23\/6 /],
  [30 * 24 * 60, /^\d+ \d+ \* \* \*$/],
])('the schedule for an interval of %d minutes runs at least that often', (minutes, expectedPattern) => {
  expect(buildCronSchedule(minutes * 60_000, 'prod')).toMatch(expectedPattern);
});

test('clusters push at different minutes', () => {
  const schedules = Array.from({ length: 100 }, (_, index) => buildCronSchedule(5 * 60_000, `edge-${index}`));
  expect(new Set(schedules).size).toBe(5);
});
