/** Stores the parts of a request body that is too large for the gateway, until the request that uses them. */
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import { type Key, toTtl } from '../../platform/table/item.ts';
import type { Table } from '../../platform/table/table.ts';

const PART_RETENTION_MS = 3_600_000;

export interface Upload {
  /** An owner has one upload at a time, which bounds what a cluster's pusher can leave in the table. */
  owner: string;
  id: string;
}

interface PartRecord {
  upload: string;
  base64: string;
}

const buildPartKey = (owner: string, index: number): Key => ({ pk: `spec#upload#${owner}`, sk: String(index) });

export async function saveUploadPart(table: Table, { owner, id }: Upload, index: number, content: Buffer) {
  const value: PartRecord = { upload: id, base64: content.toString('base64') };
  await table.put({ ...buildPartKey(owner, index), value, ttl: toTtl(table.clock.now() + PART_RETENTION_MS) });
}

/** Returns the content of an upload, and deletes its parts. */
export async function consumeUpload(table: Table, { owner, id }: Upload, partCount: number): Promise<Buffer> {
  const keys = Array.from({ length: partCount }, (_, index) => buildPartKey(owner, index));
  const parts = (await table.reader.getMany<PartRecord>(keys)).map((part, index) => {
    if (part?.upload === id) return Buffer.from(part.base64, 'base64');
    throw new FleetgateError('Invalid', `part ${index} of the upload is missing, or another upload has replaced it`);
  });
  await Promise.all(keys.map((key) => table.delete(key)));
  return Buffer.concat(parts);
}
