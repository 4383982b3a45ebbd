import { getErrorMessage, hasCode, hasReason } from '../../shared/platform/errors/fleetgate-error.ts';
import { escapeControlCharacters } from './output/output.ts';

/** Prints the error of a failed command to standard error, and sets the exit code. */
export function reportFailure(error: unknown): void {
  const lines = getErrorMessage(error).split('\n').map(escapeControlCharacters);
  console.error(`fleetgate: ${lines.join('\n')}`);

  const hasLoginCommand = hasReason(error, 'not-signed-in', 'sign-in-expired');
  if (!hasLoginCommand && hasCode(error, 'Unauthorized')) {
    console.error('Sign in with `fleetgate login`, or set FLEETGATE_TOKEN.');
  }
  if (process.env.FLEETGATE_DEBUG) console.error(error);
  process.exitCode = 1;
}
