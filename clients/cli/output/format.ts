export function formatLabels(labels: Record<string, string> = {}): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}

/** Joins the first `maxCount` of `names`, and appends the count of the others, as in `a, b and 3 more`. */
export function formatTruncatedList(names: readonly string[], maxCount: number, separator = ', '): string {
  const omittedCount = names.length - maxCount;
  const suffix = omittedCount > 0 ? ` and ${omittedCount} more` : '';
  return names.slice(0, maxCount).join(separator) + suffix;
}

/** Removes the fractional seconds from an RFC 3339 timestamp. */
export function truncateToSeconds(timestamp: string): string {
  return timestamp.replace(/\.\d+/, '');
}
