import type { List } from '../../shared/domain/resources/results.ts';
import type { AuditFilter } from '../../shared/platform/audit/audit.ts';
import type { AuditRecord } from '../../shared/platform/audit/schema.ts';
import type { HubConnection } from './connection.ts';
import { iteratePages } from './paging.ts';

const PAGE_SIZE = 1000;

export function createAuditMethods({ callRoute }: HubConnection) {
  const fetchPage = (query: AuditFilter = {}): Promise<List<AuditRecord>> => callRoute('GET /api/audit', { query });

  return {
    /** Returns one page, newest first. A short or empty page can still have a `continue`. */
    auditPage: fetchPage,

    /** Yields the newest `limit` records that match, or all of them. */
    async *audit({ limit = Infinity, ...filter }: Omit<AuditFilter, 'continue'> = {}): AsyncGenerator<AuditRecord> {
      let remainingCount = limit;
      const pages = iteratePages((token) =>
        fetchPage({ ...filter, limit: Math.min(remainingCount, PAGE_SIZE), continue: token }),
      );
      for await (const { items } of pages) {
        yield* items;
        remainingCount -= items.length;
        if (remainingCount <= 0) return;
      }
    },
  };
}
