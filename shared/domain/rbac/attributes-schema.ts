import * as z from 'zod/mini';

const optionalTextSchema = z.optional(z.string().check(z.maxLength(1024)));
const requiredTextSchema = z.string().check(z.minLength(1), z.maxLength(1024));

/** The schema is strict, because ignoring a misspelled field would widen the query. RBAC ignores the two selectors. */
export const resourceAttributesSchema = z.strictObject({
  verb: requiredTextSchema,
  group: optionalTextSchema,
  version: optionalTextSchema,
  resource: requiredTextSchema,
  subresource: optionalTextSchema,
  name: optionalTextSchema,
  namespace: optionalTextSchema,
  fieldSelector: z.optional(z.unknown()),
  labelSelector: z.optional(z.unknown()),
});
