import * as z from 'zod';
import { formatTimestamp } from '../../platform/clock/clock.ts';
import { parseDuration } from '../../platform/clock/duration.ts';
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import { expirySchema } from './fields.ts';

const MIN_DURATION_MS = 1000;
const MAX_DURATION_MS = 100 * 366 * 86_400_000;

/** The two alternative fields in which a request states an expiry. */
export const LIFETIME_FIELDS = {
  expiresAt: expirySchema.optional(),
  for: z
    .string()
    .refine((text) => (parseDuration(text) ?? 0) >= MIN_DURATION_MS, 'must be a duration such as 30m, 8h or 7d')
    .refine((text) => (parseDuration(text) ?? 0) < MAX_DURATION_MS, 'is too long')
    .optional()
    .describe("In place of expiresAt: a duration, by the hub's clock"),
};

/** Returns the expiry that a request states, as an RFC 3339 time, or undefined if it states none. */
export function resolveExpiry(lifetime: { expiresAt?: string; for?: string }, now: number): string | undefined {
  const { expiresAt, for: duration } = lifetime;
  if (expiresAt && duration) throw new FleetgateError('Invalid', 'give one of for and expiresAt, not both');
  if (expiresAt && Date.parse(expiresAt) <= now) throw new FleetgateError('Invalid', 'expiresAt: is in the past');
  return duration ? formatTimestamp(now + (parseDuration(duration) ?? 0)) : expiresAt;
}
