import { useState } from 'preact/hooks';
import { AUDIT_FIELDS, type AuditFilter } from '../../../shared/platform/audit/audit.ts';
import type { AuditRecord } from '../../../shared/platform/audit/schema.ts';
import { createAuditMethods } from '../../api/audit.ts';
import type { RouteQuery } from '../routing/route.ts';
import { connection } from '../session/connection.ts';
import { useAction } from '../ui/action.ts';
import { useLoad } from '../ui/load.ts';

const hub = createAuditMethods(connection);

/** A page can be empty without being the last. After this many empty pages, the user decides whether to continue. */
const MAX_EMPTY_PAGES = 10;

interface LoadedRecords {
  records: AuditRecord[];
  /** Set if the trail has older records that have not been searched. */
  continueToken?: string;
}

/** Loads the newest records that match `query`. `loadOlderAction` appends the next page to them. */
export function useAuditTrail(query: RouteQuery) {
  const filter = buildFilter(query);
  const firstPageState = useLoad(() => fetchNonEmptyPage(filter), [JSON.stringify(filter)]);
  const firstPage = firstPageState.value;
  // The appended pages apply only to the first page that they follow, so a new filter or a reload discards them.
  const [appended, setAppended] = useState<{ firstPage?: LoadedRecords; allPages?: LoadedRecords }>({});
  const loaded = appended.firstPage === firstPage ? (appended.allPages ?? firstPage) : firstPage;

  const loadOlderAction = useAction(async () => {
    const olderPage = await fetchNonEmptyPage(filter, loaded?.continueToken);
    const records = [...(loaded?.records ?? []), ...olderPage.records];
    setAppended({ firstPage, allPages: { records, continueToken: olderPage.continueToken } });
  });
  return { trailState: { ...firstPageState, value: loaded }, loadOlderAction };
}

/**
 * `since` and `until` have minute precision and no time zone. They are read as UTC, so that a link selects the same
 * records for every user.
 */
function buildFilter(query: RouteQuery): AuditFilter {
  const { since, until } = query;
  return {
    ...Object.fromEntries(AUDIT_FIELDS.map((name) => [name, query[name]])),
    since: since && `${since}:00Z`,
    until: until && `${until}:59.999Z`,
  };
}

/** Skips empty pages. The result has no records if the trail ends, or if `MAX_EMPTY_PAGES` pages are empty. */
async function fetchNonEmptyPage(filter: AuditFilter, startToken?: string): Promise<LoadedRecords> {
  let continueToken = startToken;
  for (let pageCount = 0; pageCount < MAX_EMPTY_PAGES; pageCount++) {
    const { items, metadata } = await hub.auditPage({ ...filter, continue: continueToken });
    continueToken = metadata.continue;
    if (items.length > 0 || !continueToken) return { records: items, continueToken };
  }
  return { records: [], continueToken };
}
