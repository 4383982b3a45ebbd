import type {
  FleetPage,
  FleetResult,
  HubAccount,
  SubjectAccessQuery,
  WhoCanQuery,
} from '../../shared/domain/who-can/schema.ts';
import type { CallOptions, HubConnection } from './connection.ts';
import { fetchAllPages } from './paging.ts';

export function createAccessMethods({ callRoute }: HubConnection) {
  // ResourceAttributes is Kubernetes' own type, in which every field is optional. The hub requires two of them.
  const fetchWhoCanPage = (query: WhoCanQuery): Promise<FleetPage> =>
    callRoute('POST /api/who-can', { body: query as CallOptions<'POST /api/who-can'>['body'] });

  return {
    whoCanPage: fetchWhoCanPage,

    /** Lists everyone who may make a request, in every cluster. It throws rather than return only some of them. */
    async whoCan(query: Omit<WhoCanQuery, 'continue'>): Promise<FleetResult> {
      const fetchPage = (token?: string) => fetchWhoCanPage({ ...query, continue: token });
      return mergePages(await fetchAllPages(fetchPage));
    },

    /** Lists every binding and grant of one person, and of the groups in `query`. */
    async access(query: Omit<SubjectAccessQuery, 'continue'>): Promise<FleetResult & { account: HubAccount }> {
      const fetchPage = (token?: string) => callRoute('POST /api/access', { body: { ...query, continue: token } });
      const pages = await fetchAllPages(fetchPage);
      return { account: pages[0]?.account as HubAccount, ...mergePages(pages) };
    },
  };
}

/** A cluster with very many subjects can continue in the next page. */
function mergePages(pages: FleetPage[]): FleetResult {
  const clusters: FleetResult['clusters'] = [];
  for (const entry of pages.flatMap((page) => page.clusters)) {
    const last = clusters.at(-1);
    if (last?.clusterName === entry.clusterName) last.subjects = last.subjects.concat(entry.subjects);
    else clusters.push(entry);
  }
  return { clusters, warnings: pages.flatMap((page) => page.warnings) };
}
