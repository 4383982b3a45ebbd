import { exclusionReasonPageSchema, exclusionRequestSchema, findingSchema } from '../domain/doctor/schema.ts';
import { buildListSchema } from '../domain/resources/results.ts';
import { continueQuerySchema } from './common.ts';
import { defineRoute } from './route.ts';

export const DOCTOR_ROUTES = {
  checkIssuers: defineRoute({
    method: 'GET',
    path: '/api/doctor/issuers',
    access: 'auditor',
    action: 'doctor.issuers',
    summary: "Whether the hub can get each issuer's keys",
    query: continueQuerySchema,
    response: buildListSchema(findingSchema),
  }),
  explainExclusions: defineRoute({
    method: 'POST',
    path: '/api/doctor/omissions',
    access: 'signed-in',
    action: 'doctor.omissions',
    summary: 'Why reviews may exclude clusters',
    body: exclusionRequestSchema,
    response: exclusionReasonPageSchema,
  }),
};
