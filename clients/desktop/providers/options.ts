import * as z from 'zod';
import { formatFieldError, validateSchema } from '../../../shared/platform/validation/validate.ts';
import type { ClusterRegistrationProvider } from './provider.ts';

/** A provider whose options have a schema, from which the CLI derives its flags. */
export interface BuiltInProvider<TOptions = unknown> extends ClusterRegistrationProvider<TOptions> {
  readonly description: string;
  readonly options: z.ZodObject;
}

const MAX_REPORTED_ERRORS = 10;

/** The name must start with a letter or digit, so that no tool interprets it as a flag, as `@file` or as a path. */
export const plainNameSchema = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,127}$/, 'must be letters, digits and inner ".", "_" or "-", at most 128');

export const contextNameSchema = z
  .string()
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{N} _.:@/+=-]{0,252}$/u,
    'must be letters and digits, with inner spaces or any of _.:@/+=-',
  );

export const aliasSchema = contextNameSchema
  .optional()
  .describe('a name for the context, and for its cluster and user');

/** Returns the members of a `BuiltInProvider` that follow from `schema`. */
export function createOptionValidators<TOptions>(schema: z.ZodObject & z.ZodType<TOptions>) {
  return {
    options: schema,
    validateOptions: (input: unknown): input is TOptions => 'value' in validateSchema(schema, input),
    explainOptions(input: unknown): string {
      const result = validateSchema(schema, input);
      if ('value' in result) return '';
      return result.errors.slice(0, MAX_REPORTED_ERRORS).map(formatFieldError).join('; ');
    },
  };
}
