// The review function loads this file at start, so it uses zod's small build.
import * as z from 'zod/mini';
import { resourceAttributesSchema } from '../rbac/attributes-schema.ts';
import { REVIEW_KIND } from './protocol.ts';

/** Go clients send an empty `metadata` and `status`, and null for each field that they omit. */
export const reviewRequestSchema = z.strictObject({
  apiVersion: z.optional(z.string()),
  kind: z.optional(z.literal(REVIEW_KIND)),
  metadata: z.optional(z.unknown()),
  spec: z.nullish(
    z.strictObject({
      resourceAttributes: z.nullish(resourceAttributesSchema),
      labelSelector: z.nullish(z.string()),
      clusterName: z.nullish(z.string()),
      limit: z.nullish(z.int().check(z.minimum(0))),
      continue: z.nullish(z.string()),
    }),
  ),
  status: z.optional(z.unknown()),
});
