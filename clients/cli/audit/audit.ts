import { once } from 'node:events';
import type { AuditFilter } from '../../../shared/platform/audit/audit.ts';
import type { AuditRecord } from '../../../shared/platform/audit/schema.ts';
import { connectHub } from '../../login/hub-connection.ts';
import type { OutputFormat } from '../flags/flags.ts';
import { truncateToSeconds } from '../output/format.ts';
import { type OutputColumns, printList, printProgress } from '../output/output.ts';

type AuditFlags = AuditFilter & { output: OutputFormat | 'jsonl' };

const AUDIT_COLUMNS: OutputColumns<AuditRecord> = {
  TIME: ({ time }) => truncateToSeconds(time),
  ISSUER: ({ issuer }) => issuer,
  PRINCIPAL: ({ principal }) => principal,
  ACTION: ({ action }) => action,
  CLUSTER: ({ cluster }) => cluster,
  REFERENCE: ({ reference, store, key }) => reference ?? [store, key].filter(Boolean).join('/'),
  OUTCOME: ({ outcome, reason }) => (reason ? `${outcome} (${reason})` : outcome),
  REQUEST: ({ requestId }) => requestId,
};

export async function printAuditRecords({ output, limit, ...filter }: AuditFlags): Promise<void> {
  const hub = await connectHub();
  const records: AuditRecord[] = [];
  let recordCount = 0;
  for await (const record of hub.audit({ ...filter, limit: limit || undefined })) {
    recordCount += 1;
    // JSON Lines output is streamed, so that an export of any size uses little memory.
    if (output === 'jsonl') await writeJsonLine(record);
    else records.push(record);
  }
  if (output !== 'jsonl') await printList(records, output, AUDIT_COLUMNS, 'No audit record matches.');
  if (limit && recordCount === limit) printProgress(`These are the newest ${limit}; --limit 0 shows all.`);
}

async function writeJsonLine(record: AuditRecord): Promise<void> {
  const hasBufferSpace = process.stdout.write(`${JSON.stringify(record)}\n`);
  if (!hasBufferSpace) await once(process.stdout, 'drain');
}
