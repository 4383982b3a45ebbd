// The review function and the clients import only types from this file, so that they do not load zod's full build.
import * as z from 'zod';
import { clusterLoginSchema } from '../clusters/schema.ts';
import { pageMetadataSchema } from '../resources/results.ts';
import { REVIEW_KIND } from './protocol.ts';
import { reviewRequestSchema } from './request-schema.ts';

const clusterRouteSchema = z.object({
  endpoint: z.string(),
  certificateAuthorityData: z.string().optional(),
  allNamespaces: z.boolean(),
  namespaces: z.array(z.string()),
  namespacesTruncated: z.literal(true).optional().describe('The request is also allowed in further namespaces'),
});

/** One route to a cluster, and the namespaces in which that route allows the request. */
export type ClusterRoute = z.output<typeof clusterRouteSchema>;

const clusterEntrySchema = z.object({
  clusterName: z.string(),
  via: z.enum(['direct', 'proxy']),
  displayName: z.string(),
  labels: z.record(z.string(), z.string()),
  ...clusterRouteSchema.shape,
  stale: z.boolean().describe('The last successful scan is more than three intervals old'),
  login: clusterLoginSchema.optional(),
  proxyRoute: clusterRouteSchema
    .optional()
    .describe('Present if both routes allow the request, in which case the entry itself is the direct route'),
});

export type ClusterEntry = z.output<typeof clusterEntrySchema>;

const reviewUserSchema = z.object({ issuer: z.string(), username: z.string(), groups: z.array(z.string()) });

export type ReviewUser = z.output<typeof reviewUserSchema>;

export const reviewResponseSchema = z.object({
  apiVersion: z.string(),
  kind: z.literal(REVIEW_KIND),
  metadata: pageMetadataSchema,
  spec: reviewRequestSchema.shape.spec,
  status: z.object({ user: reviewUserSchema, clusters: z.array(clusterEntrySchema) }),
});

export type SelfClusterAccessReview = z.output<typeof reviewResponseSchema>;
