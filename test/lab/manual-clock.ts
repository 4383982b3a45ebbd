/** Creates a Clock whose time moves only when the test advances it or the code under test sleeps. */
export function createManualClock(startTimeMs = Date.UTC(2030, 0, 1)) {
  let timeMs = startTimeMs;
  function advanceTime(durationMs: number): void {
    timeMs += durationMs;
  }
  return { now: () => timeMs, sleep: async (durationMs: number) => advanceTime(durationMs), advanceTime };
}
