import { Icon } from './icon.tsx';
import type { LoadState } from './load.ts';

export function RefreshButton({ state }: { state: LoadState<unknown> }) {
  return (
    <button type="button" aria-busy={state.isLoading} onClick={state.reload}>
      <Icon name="refresh" />
      Refresh
    </button>
  );
}
