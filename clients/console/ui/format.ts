const COUNT_FORMAT = new Intl.NumberFormat('en');
const RELATIVE_TIME_FORMAT = new Intl.RelativeTimeFormat('en');

const MINUTE = { name: 'minute', durationMs: 60_000 } as const;
const TIME_UNITS = [
  { name: 'year', durationMs: 365 * 86_400_000 },
  { name: 'day', durationMs: 86_400_000 },
  { name: 'hour', durationMs: 3_600_000 },
  MINUTE,
] as const;

export function formatCount(count: number): string {
  return COUNT_FORMAT.format(count);
}

/** Returns, for example, `1 grant` or `1,200 grants`. `noun` must form its plural with `s`. */
export function formatQuantity(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * Returns, for example, `in 3 hours` for a positive `offsetMs` and `5 minutes ago` for a negative one. It uses the
 * largest unit of which the offset is at least 1.5, which limits the rounding error.
 */
export function formatRelativeTime(offsetMs: number): string {
  const distanceMs = Math.abs(offsetMs);
  if (distanceMs < 45_000) return offsetMs > 5000 ? 'in under a minute' : 'just now';
  const unit = TIME_UNITS.find(({ durationMs }) => distanceMs >= 1.5 * durationMs) ?? MINUTE;
  return RELATIVE_TIME_FORMAT.format(Math.round(offsetMs / unit.durationMs), unit.name);
}

/** Returns `key=value` for each label. */
export function formatLabelPairs(labels: Record<string, string> = {}): string[] {
  return Object.entries(labels).map(([key, value]) => `${key}=${value}`);
}
