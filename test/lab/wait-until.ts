import pRetry from 'p-retry';

/** Polls until `probe` stops throwing, and returns its result. After `timeoutMs`, throws its last error. */
export function waitUntil<T>(probe: () => T | Promise<T>, { timeoutMs = 30_000, intervalMs = 50 } = {}): Promise<T> {
  const runProbe = async () => {
    try {
      return await probe();
    } catch (cause) {
      // p-retry does not retry a TypeError, which a probe throws when it reads a field that does not exist yet.
      throw cause instanceof TypeError ? new Error(cause.message, { cause }) : cause;
    }
  };
  return pRetry(runProbe, { retries: Infinity, factor: 1, minTimeout: intervalMs, maxRetryTime: timeoutMs });
}
