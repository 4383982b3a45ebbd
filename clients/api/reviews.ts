import type { Identity } from '../../shared/api/hub.ts';
import { REVIEW_PATH, type ReviewSpec } from '../../shared/domain/reviews/protocol.ts';
import type { ClusterEntry, SelfClusterAccessReview } from '../../shared/domain/reviews/response-schema.ts';
import type { HubConnection } from './connection.ts';
import { fetchAllPages } from './paging.ts';

const PAGE_SIZE = 1000;

export function createReviewMethods({ callRoute }: HubConnection) {
  const fetchPage = (spec: ReviewSpec = {}): Promise<SelfClusterAccessReview> =>
    callRoute(`POST ${REVIEW_PATH}`, { body: { spec } as object });

  return {
    /** Returns one page of a review. */
    review: fetchPage,

    /** Lists every cluster that the caller can reach. It throws rather than return only some of them. */
    async clusters(spec: Omit<ReviewSpec, 'continue'> = {}): Promise<ClusterEntry[]> {
      const pages = await fetchAllPages((token) => fetchPage({ limit: PAGE_SIZE, ...spec, continue: token }));
      return pages.flatMap((page) => page.status.clusters);
    },

    whoami: (): Promise<Identity> => callRoute('GET /api/whoami'),
  };
}
