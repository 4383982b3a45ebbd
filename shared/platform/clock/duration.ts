const MS_PER_UNIT: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const TERM_PATTERN = /(\d+(?:\.\d+)?)(ms|[smhd])/g;
const MAX_TEXT_LENGTH = 64;

/** Parses a Go duration such as `1h30m`, with `d` for days, to milliseconds. Returns undefined for any other text. */
export function parseDuration(text: string): number | undefined {
  if (text === '' || text.length > MAX_TEXT_LENGTH || text.replace(TERM_PATTERN, '') !== '') return undefined;
  let durationMs = 0;
  for (const [, amount, unit = ''] of text.matchAll(TERM_PATTERN)) {
    durationMs += Number(amount) * (MS_PER_UNIT[unit] ?? 0);
  }
  return durationMs;
}
