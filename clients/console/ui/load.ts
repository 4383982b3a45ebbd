import { useLayoutEffect, useMemo, useState } from 'preact/hooks';

export interface LoadState<T> {
  value?: T;
  error?: unknown;
  isLoading: boolean;
  /** Loads again with the same inputs. `value` keeps the previous result until that finishes. */
  reload(): void;
}

interface LoadResult<T> {
  inputs: unknown;
  reloadCount: number;
  value?: T;
  error?: unknown;
}

/**
 * Calls `loadValue` whenever an element of `inputs` changes. A result for earlier inputs is never returned, even if it
 * arrives last. `signal` aborts when the result is not needed any more.
 */
export function useLoad<T>(loadValue: (signal: AbortSignal) => Promise<T>, inputs: unknown[]): LoadState<T> {
  const memoizedInputs = useMemo(() => inputs, inputs);
  const [reloadCount, setReloadCount] = useState(0);
  const [lastResult, setLastResult] = useState<LoadResult<T>>();

  // `useEffect` would wait for the next frame, and that delay adds up when one load depends on another.
  useLayoutEffect(() => {
    const controller = new AbortController();
    const storeResult = (result: Partial<LoadResult<T>>) => {
      if (!controller.signal.aborted) setLastResult({ inputs: memoizedInputs, reloadCount, ...result });
    };
    loadValue(controller.signal).then(
      (value) => storeResult({ value }),
      (error) => storeResult({ error }),
    );
    return () => controller.abort();
  }, [memoizedInputs, reloadCount]);

  const currentResult = lastResult?.inputs === memoizedInputs ? lastResult : undefined;
  const isLoading = currentResult?.reloadCount !== reloadCount;
  return {
    value: currentResult?.value,
    error: isLoading ? undefined : currentResult?.error,
    isLoading,
    reload: () => setReloadCount((count) => count + 1),
  };
}
