/** The schemas that the routes of several concepts share. */
import * as z from 'zod';
import type { Kind, Resource } from '../domain/resources/kind.ts';
import { manifestErrorSchema, type ResourceResponse } from '../domain/resources/results.ts';
import { ERROR_CODES } from '../platform/errors/fleetgate-error.ts';

export const MAX_UPLOAD_PARTS = 16;

export const errorResponseSchema = z.object({
  code: z.enum(ERROR_CODES),
  reason: z.string().describe('A stable name for the cause, such as token-expired. Default: the code'),
  message: z.string(),
  problems: z.array(manifestErrorSchema).optional().describe('The manifests that were rejected'),
});

export type ErrorResponse = z.output<typeof errorResponseSchema>;

export const emptyResponseSchema = z.object({});

export const continueQuerySchema = z.object({
  continue: z.string().optional().describe("The last page's metadata.continue"),
});

/** A large body is either sent with its request, or uploaded in parts first and named in the query. */
export const uploadQuerySchema = z.object({
  upload: z.uuid().optional().describe('In place of a body: the id of parts that were uploaded'),
  parts: z.coerce.number<number>().int().min(1).max(MAX_UPLOAD_PARTS).default(1).describe('The number of parts'),
});

export const uploadPartSchema = z.custom<Uint8Array>().meta({ type: 'string', format: 'binary' });

/** The schema of a resource as the API returns it: its manifest, with the hub's metadata and its status. */
export function buildResourceResponseSchema<R extends Resource, Status = unknown>(
  kind: Kind<R>,
): z.ZodType<ResourceResponse<R, Status>> {
  const manifestSchema = kind.schema as unknown as z.ZodObject;
  const responseSchema = kind.statusSchema ? manifestSchema.extend({ status: kind.statusSchema }) : manifestSchema;
  return responseSchema as unknown as z.ZodType<ResourceResponse<R, Status>>;
}
