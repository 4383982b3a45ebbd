import type { ExclusionReasonPage, Finding } from '../../shared/domain/doctor/schema.ts';
import type { ReviewUser } from '../../shared/domain/reviews/response-schema.ts';
import type { HubConnection } from './connection.ts';
import { fetchAllItems, iteratePages } from './paging.ts';

export interface ExclusionQuery {
  /** Whose reviews to explain. Default: anyone's. Only `self` needs no role. */
  person?: 'self' | ReviewUser;
  clusterName?: string;
}

export function createDoctorMethods({ callRoute }: HubConnection) {
  return {
    /** Has the hub fetch the keys of each issuer. */
    checkIssuers: (): Promise<Finding[]> =>
      fetchAllItems((token) => callRoute('GET /api/doctor/issuers', { query: { continue: token } })),

    /** Yields why reviews may exclude clusters, for one page of clusters at a time. */
    omissions: (query: ExclusionQuery = {}): AsyncGenerator<ExclusionReasonPage> =>
      iteratePages((token) => callRoute('POST /api/doctor/omissions', { body: { ...query, continue: token } })),
  };
}
