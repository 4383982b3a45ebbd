import { CSV_OPTIONS } from '../../../shared/domain/who-can/rows.ts';

/**
 * `CSV_OPTIONS` escapes every cell that a spreadsheet would evaluate as a formula. The byte-order mark makes Excel
 * decode the file as UTF-8.
 */
export async function toCsv(rows: object[], columns: string[]): Promise<string> {
  const { stringify } = await import('csv-stringify/browser/esm/sync');
  return stringify(rows, { ...CSV_OPTIONS, columns, bom: true });
}
