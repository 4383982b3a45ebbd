import * as z from 'zod';
import { buildListSchema } from '../domain/resources/results.ts';
import { AUDIT_OUTCOMES, DEFAULT_AUDIT_LIMIT } from '../platform/audit/audit.ts';
import { auditRecordSchema } from '../platform/audit/schema.ts';
import { continueQuerySchema } from './common.ts';
import { defineRoute } from './route.ts';

export const MAX_AUDIT_PAGE_SIZE = 1000;

const textSchema = z.string().optional();
const timeSchema = z.iso.datetime({ offset: true, error: 'must be a time such as 2027-03-01T09:00:00Z' }).optional();

/** The schema is strict, since a mistyped filter would otherwise match every record and look like a result. */
const auditQuerySchema = z.strictObject({
  principal: textSchema.describe('A username'),
  issuer: textSchema.describe('The name of an issuer'),
  cluster: textSchema.describe('The id of a cluster'),
  store: textSchema.describe('The name of an exposed store'),
  key: textSchema.describe('The key of a secret'),
  outcome: z.enum(AUDIT_OUTCOMES).optional(),
  action: textSchema.describe('Such as review'),
  requestId: textSchema.describe("A response's x-request-id"),
  since: timeSchema.describe('The earliest time, in RFC 3339'),
  until: timeSchema.describe('The latest time, in RFC 3339'),
  limit: z.coerce
    .number<number>()
    .int()
    .min(1)
    .default(DEFAULT_AUDIT_LIMIT)
    .describe(`The number of records in a page, up to ${MAX_AUDIT_PAGE_SIZE}`),
  ...continueQuerySchema.shape,
});

export const AUDIT_ROUTES = {
  searchAudit: defineRoute({
    method: 'GET',
    path: '/api/audit',
    access: 'auditor',
    action: 'audit.search',
    summary: 'The audit trail, newest first. A short or empty page can still have a continue',
    query: auditQuerySchema,
    response: buildListSchema(auditRecordSchema),
  }),
};
