import type { OutputFormat } from '../flags/flags.ts';

const COLUMN_GAP_WIDTH = 3;

/** Maps each column heading to the function that returns a row's cell in that column. */
export type OutputColumns<Row> = Record<string, (row: Row) => string | number | undefined>;

/** Names come from clusters and tokens, so they could contain characters that move the cursor or reorder the line. */
export function escapeControlCharacters(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Prints a line of a command's result to standard output, with control characters escaped. */
export function printLine(line: string): void {
  console.log(escapeControlCharacters(line));
}

/** Prints like `printLine`, in a single write. An empty array prints nothing. */
export function printLines(lines: string[]): void {
  if (lines.length > 0) console.log(lines.map(escapeControlCharacters).join('\n'));
}

/** Prints a line that is not part of the result, such as progress or a warning, to standard error. */
export function printProgress(line: string): void {
  console.error(escapeControlCharacters(line));
}

export function printTable<Row>(rows: readonly Row[], columns: OutputColumns<Row>): void {
  const headings = Object.keys(columns);
  const formatCells = (row: Row) =>
    Object.values(columns).map((getCell) => escapeControlCharacters(String(getCell(row) ?? '')));
  const cellRows = [headings, ...rows.map(formatCells)];

  const columnWidths = headings.map((_, columnIndex) =>
    cellRows.reduce((maxWidth, cells) => Math.max(maxWidth, cells[columnIndex]?.length ?? 0), 0),
  );
  const padCell = (cell: string, columnIndex: number) =>
    cell.padEnd((columnWidths[columnIndex] ?? 0) + COLUMN_GAP_WIDTH);
  const lines = cellRows.map((cells) => cells.map(padCell).join('').trimEnd());
  console.log(lines.join('\n'));
}

export async function printData(value: unknown, format: Exclude<OutputFormat, 'table'>): Promise<void> {
  if (format === 'json') {
    console.log(JSON.stringify(value, null, 2));
    return;
  }
  const { dump } = await import('js-yaml');
  const dumpOptions = { lineWidth: -1, maxOutputLength: Infinity };
  // The JSON round trip removes undefined values and shared references, so that both formats have the same content.
  process.stdout.write(dump(JSON.parse(JSON.stringify(value)), dumpOptions));
}

/** Prints `rows` in `format`. In place of an empty table, it prints `emptyMessage` to standard error. */
export async function printList<Row>(
  rows: readonly Row[],
  format: OutputFormat,
  columns: OutputColumns<Row>,
  emptyMessage: string,
): Promise<void> {
  if (format !== 'table') await printData(rows, format);
  else if (rows.length > 0) printTable(rows, columns);
  else printProgress(emptyMessage);
}
