import fc from 'fast-check';
import { FleetgateError } from '../../shared/platform/errors/fleetgate-error.ts';

/** With these parameters, fast-check generates the same inputs on every run. */
export const SEEDED_RUNS = { seed: 1, numRuns: 300 };

/** Generates text from a parser's own `tokens`, which reaches more of its branches than random characters do. */
export const generateText = (...tokens: string[]) => fc.string({ unit: fc.constantFrom(...tokens), maxLength: 24 });

/** Returns the result of `parse`, or undefined if it throws a FleetgateError below 500. Other errors propagate. */
export function ignoreInvalidInput<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof FleetgateError && error.status < 500) return undefined;
    throw error;
  }
}
