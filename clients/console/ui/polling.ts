import { useEffect } from 'preact/hooks';
import type { LoadState } from './load.ts';

const POLL_INTERVAL_MS = 2000;

/** Reloads periodically while `isEnabled` is true and the tab is visible. */
export function usePolling({ isLoading, reload }: LoadState<unknown>, isEnabled: boolean): void {
  useEffect(() => {
    if (!isEnabled || isLoading) return undefined;
    const timer = setInterval(() => {
      if (!document.hidden) reload();
    }, POLL_INTERVAL_MS);
    return () => clearInterval(timer);
  }, [isEnabled, isLoading]);
}
