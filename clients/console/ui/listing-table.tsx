import type { ComponentChildren } from 'preact';
import { NoMatches } from './empty-state.tsx';
import { formatCount } from './format.ts';
import type { ListingState } from './listing.ts';
import { LoadBoundary } from './load-boundary.tsx';
import { Table, type TableColumns } from './table.tsx';

interface Props<Row> {
  label: string;
  listing: ListingState<Row>;
  /** The items of `listing` that match the page's filters. */
  rows: Row[];
  columns: TableColumns<Row>;
  getRowKey(row: Row): string;
  /** Shown if `listing` itself has no items. */
  emptyState: ComponentChildren;
}

/** A table that states when `listing` is incomplete, because a missing row may be on a page that has not loaded yet. */
export function ListingTable<Row>({ listing, emptyState, ...tableProps }: Props<Row>) {
  return (
    <LoadBoundary state={listing}>
      {(loadedItems) => {
        const noRowsState = loadedItems.length === 0 ? emptyState : <NoMatches />;
        return (
          <>
            <Table {...tableProps} emptyState={listing.isComplete && noRowsState} />
            {!listing.isComplete && <footer>Still loading: {formatCount(loadedItems.length)} read so far…</footer>}
          </>
        );
      }}
    </LoadBoundary>
  );
}
