import type { Finding } from './schema.ts';

/** Merges the findings that have the same message into one, which has the `names` of all of them. */
export function mergeFindings<F extends Finding>(findings: F[]): F[] {
  const findingsByMessage = new Map<string, F>();
  for (const finding of findings) {
    const merged = findingsByMessage.get(finding.message);
    if (merged) merged.names?.push(...(finding.names ?? []));
    else findingsByMessage.set(finding.message, { ...finding, names: finding.names && [...finding.names] });
  }
  return [...findingsByMessage.values()];
}
