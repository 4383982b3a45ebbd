import type { BoundAccess, ClusterAccess } from './schema.ts';

export type AccessTableRow = BoundAccess & Omit<ClusterAccess, 'subjects'>;

const CSV_COLUMNS = [
  'clusterName',
  'issuer',
  'kind',
  'name',
  'via',
  'namespace',
  'bindingKind',
  'binding',
  'role',
  'source',
  'expiresAt',
  'stale',
] satisfies (keyof AccessTableRow)[];

/** The options of csv-stringify. Anyone who can write a binding chooses its names, so none may run as a formula. */
export const CSV_OPTIONS = {
  header: true,
  columns: CSV_COLUMNS,
  escape_formulas: true,
  cast: {
    boolean: String,
    // A spreadsheet whose list separator is a semicolon starts a new cell after one, even within quotes.
    string: (text: string) => text.replace(/(?<=[;\t\r\n][ "]*|^ +)[=+@-]/g, "'$&"),
  },
};

export function toAccessTableRows(clusters: ClusterAccess[]): AccessTableRow[] {
  return clusters.flatMap(({ subjects, ...cluster }) => subjects.map((access) => ({ ...cluster, ...access })));
}
