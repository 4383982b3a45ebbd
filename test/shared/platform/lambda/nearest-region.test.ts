import { expect, test } from 'vitest';
import { findNearestRegion } from '../../../../shared/platform/lambda/nearest-region.ts';

test.each([
  { currentRegion: 'us-east-2', expected: 'us-east-2' },
  { currentRegion: 'us-east-1', expected: 'us-east-2' },
  { currentRegion: 'sa-east-1', expected: 'us-east-2' },
  { currentRegion: 'eu-central-1', expected: 'eu-west-1' },
  { currentRegion: 'ap-northeast-1', expected: 'ap-southeast-1' },
  { currentRegion: 'xx-new-1', expected: 'eu-west-1' },
])('the nearest region to $currentRegion is $expected', ({ currentRegion, expected }) => {
  expect(findNearestRegion(currentRegion, ['eu-west-1', 'us-east-2', 'ap-southeast-1'])).toBe(expected);
});

test('prefers the current region to another one at the same longitude', () => {
  expect(findNearestRegion('us-east-2', ['us-east-1', 'us-east-2'])).toBe('us-east-2');
});
