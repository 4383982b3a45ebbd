import type { AuditRecord } from '../../../shared/platform/audit/schema.ts';
import { toCsv } from '../ui/csv.ts';

const CSV_COLUMNS = [
  'time',
  'issuer',
  'principal',
  'action',
  'outcome',
  'reason',
  'cluster',
  'store',
  'key',
  'reference',
  'requestId',
  'detail',
];

export function formatRecordsAsCsv(records: AuditRecord[]): Promise<string> {
  const rows = records.map((record) => ({ ...record, detail: JSON.stringify(record.detail) }));
  return toCsv(rows, CSV_COLUMNS);
}
