import { REVIEW_PATH } from '../domain/reviews/protocol.ts';
import { reviewRequestSchema } from '../domain/reviews/request-schema.ts';
import { reviewResponseSchema } from '../domain/reviews/response-schema.ts';
import { defineRoute } from './route.ts';

export const REVIEW_ROUTES = {
  createReview: defineRoute({
    method: 'POST',
    path: REVIEW_PATH,
    access: 'signed-in',
    action: 'review',
    summary: 'List the clusters that the caller can reach',
    body: reviewRequestSchema,
    response: reviewResponseSchema,
  }),
};
