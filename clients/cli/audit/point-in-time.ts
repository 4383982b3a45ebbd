import { InvalidArgumentError } from 'commander';
import { formatTimestamp } from '../../../shared/platform/clock/clock.ts';
import { parseDuration } from '../../../shared/platform/clock/duration.ts';

/** A time of day must have a UTC offset, because the user's time zone may differ from that of the audit trail. */
const DATE_TIME_PATTERN =
  /^(?<date>\d{4}-\d\d-\d\d)(?:[T ](?<timeOfDay>\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)))?$/;

/**
 * Converts `text` to an ISO 8601 timestamp. `text` is a duration before `now`, a date with a time of day, or a date
 * alone, to which `defaultTimeOfDay` is added.
 */
export function parsePointInTime(text: string, defaultTimeOfDay: string, now: number): string {
  const durationMs = parseDuration(text);
  if (durationMs !== undefined) return formatTimestamp(Math.max(0, now - durationMs));

  const { date, timeOfDay = defaultTimeOfDay } = DATE_TIME_PATTERN.exec(text)?.groups ?? {};
  if (date && isCalendarDate(date)) {
    const timeMs = Date.parse(`${date}T${timeOfDay}`);
    if (!Number.isNaN(timeMs)) return formatTimestamp(timeMs);
  }
  throw new InvalidArgumentError('It must be a duration (2h), a UTC day (2027-03-01) or a time (2027-03-01T09:00Z).');
}

/** `Date.parse` accepts a date such as February 30 and rolls it over to March, so the result is compared with `date`. */
function isCalendarDate(date: string): boolean {
  const timeMs = Date.parse(date);
  return !Number.isNaN(timeMs) && formatTimestamp(timeMs).startsWith(date);
}
