import { PROPAGATION_DELAY_MS } from '../../shared/domain/access-index/write-rows.ts';
import { type Clock, systemClock } from '../../shared/platform/clock/clock.ts';

/**
 * The system clock, except that it skips the delay before a sync run deletes index rows that have moved. That delay is
 * for the caches of other instances, so a test that advances the time itself does not need it.
 */
export const clockWithoutPropagationDelay: Clock = {
  now: systemClock.now,
  sleep: (durationMs, signal) => systemClock.sleep(durationMs === PROPAGATION_DELAY_MS ? 0 : durationMs, signal),
};
