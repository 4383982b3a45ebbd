export interface BenchResult {
  label: string;
  value: number;
  unit: string;
  /** A reference measurement from the same run. With a baseline, `target` applies to the ratio of `value` to it. */
  baseline?: { name: string; value: number };
  target?: { atLeast: number } | { atMost: number };
}

const formatNumber = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 }).format;

export function formatResult({ label, value, unit, baseline, target }: BenchResult): string {
  const parts = [`  ${label}: ${formatNumber(value)} ${unit}`];
  if (baseline) {
    const ratio = value / baseline.value;
    parts.push(`${formatNumber(ratio)}× ${baseline.name} (${formatNumber(baseline.value)})`);
    if (target) parts.push(formatTarget(target, ratio, '×'));
  } else if (target) {
    parts.push(formatTarget(target, value, ''));
  }
  return parts.join('; ');
}

function formatTarget(target: NonNullable<BenchResult['target']>, actual: number, suffix: string): string {
  const isMinimum = 'atLeast' in target;
  const bound = isMinimum ? `${target.atLeast}${suffix} or more` : `${target.atMost}${suffix} or less`;
  const isMet = isMinimum ? actual >= target.atLeast : actual <= target.atMost;
  return `target ${bound}: ${isMet ? 'met' : 'MISSED'}`;
}
