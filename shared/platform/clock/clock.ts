/** The source of time. Code takes one as a dependency, so that a test can move time or skip a delay. */
export interface Clock {
  /** The current time, in milliseconds since the epoch. */
  now(): number;
  /** Resolves after `durationMs`, or rejects with the reason of `signal` as soon as that aborts. */
  sleep(durationMs: number, signal?: AbortSignal): Promise<void>;
}

/** The operating system's clock. It uses no module of Node's, so it also runs in browsers. */
export const systemClock: Clock = {
  now: () => Date.now(),

  sleep: (durationMs, signal) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = () => {
        clearTimeout(timer);
        reject(signal?.reason);
      };
      const timer = setTimeout(() => {
        signal?.removeEventListener('abort', abort);
        resolve();
      }, durationMs);
      signal?.addEventListener('abort', abort, { once: true });
    }),
};

/** Formats milliseconds since the epoch as an RFC 3339 time in UTC. */
export function formatTimestamp(timeMs: number): string {
  return new Date(timeMs).toISOString();
}
