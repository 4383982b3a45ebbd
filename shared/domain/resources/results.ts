/** What the hub returns about resources. */
import * as z from 'zod';
import type { Persisted, Resource } from './kind.ts';

/** A resource as the API returns it: with its status, and without its server fields. */
export type ResourceResponse<R extends Resource = Resource, Status = unknown> = Omit<Persisted<R>, 'status'> & {
  status: Status;
};

/** One page of a list. */
export interface List<T> {
  items: T[];
  metadata: { continue?: string };
}

export const pageMetadataSchema = z.object({
  continue: z.string().optional().describe('Present if there may be more: send it back to get the next page'),
});

export function buildListSchema<T>(itemSchema: z.ZodType<T>): z.ZodType<List<T>> {
  return z.object({ items: z.array(itemSchema), metadata: pageMetadataSchema });
}

export const applyResultSchema = z.object({
  kind: z.string(),
  name: z.string().describe('The qualified name'),
  action: z.enum(['created', 'configured', 'unchanged']),
  warnings: z.array(z.string()).describe('What will not work yet, such as a dangling reference'),
  diff: z.array(z.string()).optional().describe('With dryRun and diff: the lines of a unified diff'),
});

export type ApplyResult = z.output<typeof applyResultSchema>;

export const manifestErrorSchema = z.object({
  index: z.int().describe("The manifest's index in the request"),
  field: z.string().optional().describe('The first rejected field, such as spec.identities[0].issuer'),
  message: z.string(),
});

export type ManifestError = z.output<typeof manifestErrorSchema>;
