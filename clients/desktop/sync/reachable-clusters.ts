import * as z from 'zod/mini';
import type { ClusterLogin } from '../../../shared/domain/clusters/schema.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { formatFieldError, validateSchema } from '../../../shared/platform/validation/validate.ts';
import type { Client } from '../../api/index.ts';
import { iteratePages } from '../../api/paging.ts';

const PAGE_SIZE = 1000;
const MAX_REPORTED_ERRORS = 3;

const base64Schema = z.string().check(
  z.regex(/^[A-Za-z0-9+/]*={0,2}$/, 'must be base64'),
  z.refine((data) => data.length % 4 === 0, 'must be base64'),
);

/** One invalid value would make kubectl reject the user's whole file, so every value that is written is validated. */
const routeSchema = z.object({
  endpoint: z.string().check(z.regex(/^(https?:\/\/\S+)?$/, 'must be a URL')),
  certificateAuthorityData: z.optional(base64Schema),
  namespaces: z.array(z.string()),
});

const clusterSchema = z.extend(routeSchema, {
  clusterName: z.string().check(z.regex(/^[a-z0-9][a-z0-9-]*$/, "must be a cluster's id")),
  via: z.enum(['direct', 'proxy']),
  // `buildDirectCredential` validates the login, so that an unusable one does not fail the whole sync.
  login: z.optional(z.custom<ClusterLogin>()),
  proxyRoute: z.optional(routeSchema),
});

const reviewPageSchema = z.object({
  metadata: z.object({ continue: z.optional(z.string()) }),
  status: z.object({ user: z.object({ issuer: z.string() }), clusters: z.array(clusterSchema) }),
});

export type ReachableRoute = z.output<typeof routeSchema>;
export type ReachableCluster = z.output<typeof clusterSchema>;

/**
 * Returns all pages of the review, or throws, because a partial result would prune clusters that the user still has.
 */
export async function fetchReachableClusters(client: Pick<Client, 'review'>, labelSelector: string | undefined) {
  async function fetchPage(continueToken: string | undefined) {
    const response = await client.review({ labelSelector, limit: PAGE_SIZE, continue: continueToken });
    const result = validateSchema(reviewPageSchema, response);
    if ('value' in result) return result.value;
    const details = result.errors.slice(0, MAX_REPORTED_ERRORS).map(formatFieldError).join('; ');
    throw new FleetgateError('UpstreamFailed', `the hub's response is not a valid review: ${details}`);
  }

  let issuer = '';
  const clusters: ReachableCluster[] = [];
  for await (const { status } of iteratePages(fetchPage)) {
    issuer = status.user.issuer;
    clusters.push(...status.clusters);
  }
  return { issuer, clusters };
}
