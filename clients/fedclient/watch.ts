import { setTimeout as sleep } from 'node:timers/promises';
import type { Fedclient, SecretReference } from './client.ts';

export interface WatchOptions {
  intervalMs: number;
  /** When this aborts, `watchSecret` resolves. */
  signal: AbortSignal;
  /** Receives every fetched value, whether or not it has changed. */
  onValue(value: Buffer): void | Promise<void>;
  /** Receives every failure after the first value. The watch continues. */
  onError?(error: unknown): void;
}

/**
 * Fetches the secret immediately, and then every `intervalMs`. Only a failure of the first fetch rejects, because the
 * consumer then has no earlier value to continue with.
 */
export async function watchSecret(client: Fedclient, reference: SecretReference, options: WatchOptions): Promise<void> {
  const { intervalMs, signal, onValue, onError } = options;
  let isFirstFetch = true;
  while (!signal.aborted) {
    try {
      if (!isFirstFetch) await sleep(intervalMs, undefined, { signal });
      await onValue(await client.fetchSecret(reference, signal));
    } catch (error) {
      if (signal.aborted) return;
      if (isFirstFetch) throw error;
      onError?.(error);
    }
    isFirstFetch = false;
  }
}
