import { createInvalidKeyError } from './providers/errors.ts';

/** The length limit of a name in Parameter Store, which is the highest limit of any store. */
export const MAX_KEY_LENGTH = 2048;

const FORBIDDEN_KEY_FORMS = [
  { pattern: /^\/?$/, description: 'is empty' },
  { pattern: /(^|\/)\.\.?(\/|$)/, description: 'has a "." or ".." segment' },
  { pattern: /\/(\/|$)/, description: 'has a doubled or trailing slash' },
  { pattern: /[\p{Cc}\p{Cs}]/u, description: 'has a control character or broken Unicode' },
  { pattern: /^\s*arn:/i, description: 'is an ARN; name the secret itself' },
];

/** Rejects a key that a store could resolve to a different name than the one that was authorized. */
export function assertCanonicalKey(key: string): void {
  if (key.length > MAX_KEY_LENGTH) throw createInvalidKeyError(`is longer than ${MAX_KEY_LENGTH} characters`);
  for (const { pattern, description } of FORBIDDEN_KEY_FORMS) {
    if (pattern.test(key)) throw createInvalidKeyError(description);
  }
}
