import { getEventListeners } from 'node:events';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { formatTimestamp, systemClock } from '../../../../shared/platform/clock/clock.ts';

beforeEach(() => {
  vi.useFakeTimers();
});
afterEach(() => {
  vi.useRealTimers();
});

test('sleep resolves after its duration, and not before', async () => {
  const onResolved = vi.fn();
  systemClock.sleep(1000).then(onResolved);
  await vi.advanceTimersByTimeAsync(999);
  expect(onResolved).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect(onResolved).toHaveBeenCalledOnce();
});

test("sleep rejects with the signal's reason when that aborts, and clears its timer", async () => {
  const controller = new AbortController();
  const reason = new Error('cancelled');
  const pendingSleep = systemClock.sleep(1000, controller.signal);
  controller.abort(reason);
  await expect(pendingSleep).rejects.toBe(reason);
  expect(vi.getTimerCount()).toBe(0);
});

test('sleep rejects, and sets no timer, if the signal has already aborted', async () => {
  const reason = new Error('cancelled');
  await expect(systemClock.sleep(1000, AbortSignal.abort(reason))).rejects.toBe(reason);
  expect(vi.getTimerCount()).toBe(0);
});

test('a completed sleep removes its listener from the signal', async () => {
  const { signal } = new AbortController();
  const pendingSleep = systemClock.sleep(1000, signal);
  expect(getEventListeners(signal, 'abort')).toHaveLength(1);
  await vi.advanceTimersByTimeAsync(1000);
  await pendingSleep;
  expect(getEventListeners(signal, 'abort')).toEqual([]);
});

test('now returns the system time, which formatTimestamp formats in UTC', () => {
  vi.setSystemTime('2030-01-02T03:04:05.006+01:00');
  expect(formatTimestamp(systemClock.now())).toBe('2030-01-02T02:04:05.006Z');
});
