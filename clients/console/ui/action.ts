import { useRef, useState } from 'preact/hooks';

/** Tracks an `action` that the user starts. A call of `runAction` is ignored while an earlier call is running. */
export function useAction<Args extends unknown[]>(action: (...args: Args) => unknown) {
  const isRunningRef = useRef(false);
  const [state, setState] = useState<{ isRunning: boolean; error?: unknown }>({ isRunning: false });

  async function runAction(...args: Args): Promise<void> {
    if (isRunningRef.current) return;
    isRunningRef.current = true;
    setState({ isRunning: true });
    try {
      await action(...args);
      setState({ isRunning: false });
    } catch (error) {
      setState({ isRunning: false, error });
    } finally {
      isRunningRef.current = false;
    }
  }

  return { ...state, runAction };
}
