import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount } from './format.ts';

const INITIAL_ROW_LIMIT = 50;
const ROW_LIMIT_INCREMENT = 200;
const ACTIONS_HEADING = 'Actions';

/** A cell renderer for each heading. The column `Actions` holds buttons. A column whose value is `false` is omitted. */
export type TableColumns<Row> = Record<string, ((row: Row) => ComponentChildren) | false>;

interface TableProps<Row> {
  label: string;
  rows: Row[];
  columns: TableColumns<Row>;
  /** Required if a row holds state, such as an open dialog. The default key is the row's index. */
  getRowKey?: (row: Row) => string;
  emptyState: ComponentChildren;
  /** Disables the row limit, for a caller that paginates `rows` itself. */
  showAllRows?: boolean;
}

/** Renders a limited number of rows until the user requests more, so that render time does not grow with `rows`. */
export function Table<Row>({ label, rows, columns, getRowKey, emptyState, showAllRows }: TableProps<Row>) {
  const [rowLimit, setRowLimit] = useState(showAllRows ? Infinity : INITIAL_ROW_LIMIT);
  if (rows.length === 0) return <>{emptyState}</>;

  const visibleColumns = Object.entries(columns).flatMap(([heading, renderCell]) =>
    renderCell ? [{ heading, renderCell }] : [],
  );
  return (
    <>
      <div class="table-container">
        <table aria-label={label}>
          <thead>
            <tr>
              {visibleColumns.map(({ heading }) => (
                <th key={heading} scope="col">
                  <span class={heading === ACTIONS_HEADING ? 'visually-hidden' : undefined}>{heading}</span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, rowLimit).map((row, index) => (
              <tr key={getRowKey?.(row) ?? index}>
                {visibleColumns.map(({ heading, renderCell }) => (
                  <td key={heading} data-heading={heading}>
                    <div>{renderCell(row) || (heading !== ACTIONS_HEADING && <span class="muted">–</span>)}</div>
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {rows.length > rowLimit && (
        <footer>
          Showing {formatCount(rowLimit)} of {formatCount(rows.length)}
          <button type="button" onClick={() => setRowLimit(rowLimit + ROW_LIMIT_INCREMENT)}>
            Show more
          </button>
        </footer>
      )}
    </>
  );
}

/** A cell's content with a `caption` below it. CSS truncates a long caption, so its tooltip has the full text. */
export function CaptionedCell({ children, caption }: { children: ComponentChildren; caption?: ComponentChildren }) {
  return (
    <>
      <div>{children}</div>
      {caption && <small title={typeof caption === 'string' ? caption : undefined}>{caption}</small>}
    </>
  );
}
