import type { ComponentChildren } from 'preact';
import type { LoadState } from './load.ts';
import { ErrorNotice } from './notice.tsx';

interface Props<T> {
  state: LoadState<T>;
  children: (value: NonNullable<T>) => ComponentChildren;
}

/** Renders `children` with the value of `state`. Without a value it renders the error or a loading indicator. */
export function LoadBoundary<T>({ state, children }: Props<T>) {
  if (state.error) return <ErrorNotice error={state.error} onRetry={state.reload} />;
  return state.value ? children(state.value) : <LoadingIndicator />;
}

export function LoadingIndicator() {
  return (
    <div class="loading" role="status">
      Loading…
    </div>
  );
}
