import { en } from 'zod/locales';
import { type $ZodIssue, type $ZodRawIssue, type $ZodType, safeParse } from 'zod/v4/core';
import { FleetgateError } from '../errors/fleetgate-error.ts';

export interface FieldError {
  path: (string | number)[];
  message: string;
}

interface ValidationOptions {
  /** Stops at the first value of a wrong type, since an error takes far more memory than the input that causes it. */
  abortEarly?: boolean;
}

const MAX_REPORTED_ERRORS = 10;

const { localeError: formatEnglishMessage } = en();

/** Returns `input` with the schema's defaults applied, or else an error for each invalid field. */
export function validateSchema<T>(
  schema: $ZodType<T>,
  input: unknown,
  options?: ValidationOptions,
): { value: T } | { errors: FieldError[] } {
  const result = safeParse(schema, input, { ...options, error: formatIssueMessage });
  return result.success ? { value: result.data } : { errors: result.error.issues.flatMap(toFieldErrors) };
}

/** Returns `input` with the schema's defaults applied, or throws an `Invalid` error that names the invalid fields. */
export function parseSchema<T>(schema: $ZodType<T>, input: unknown, options?: ValidationOptions): T {
  const result = validateSchema(schema, input, options);
  if ('value' in result) return result.value;
  throw new FleetgateError('Invalid', result.errors.slice(0, MAX_REPORTED_ERRORS).map(formatFieldError).join('; '));
}

/** Formats a path as in `spec.rules[0].verbs`. */
export function formatFieldPath(path: FieldError['path']): string {
  const segments = path.map((segment) => (typeof segment === 'number' ? `[${segment}]` : `.${segment}`));
  return segments.join('').replace(/^\./, '');
}

/** Formats an error as in `spec.rules[0].verbs: is required`. */
export function formatFieldError({ path, message }: FieldError): string {
  return path.length > 0 ? `${formatFieldPath(path)}: ${message}` : message;
}

function formatIssueMessage(issue: $ZodRawIssue) {
  const isMissing = issue.code === 'invalid_type' && issue.input === undefined;
  return isMissing ? 'is required' : formatEnglishMessage(issue);
}

function toFieldErrors(issue: $ZodIssue): FieldError[] {
  const path = issue.path as FieldError['path'];
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({ path: [...path, key], message: 'unknown field' }));
  }
  // For a record's invalid key, only the nested issue says which rule the key breaks.
  const keyMessage = issue.code === 'invalid_key' ? issue.issues[0]?.message : undefined;
  return [{ path, message: keyMessage || issue.message }];
}
