import { expect, onTestFinished, test, vi } from 'vitest';
import { reportFailure } from '../../../clients/cli/failure.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';

const LOGIN_ADVICE = 'Sign in with `fleetgate login`, or set FLEETGATE_TOKEN.';

test.each([
  { code: 'Unauthorized', reason: 'token-expired', expectedAdvice: [LOGIN_ADVICE] },
  { code: 'Unauthorized', reason: 'not-signed-in', expectedAdvice: [] },
  { code: 'Unauthorized', reason: 'sign-in-expired', expectedAdvice: [] },
  { code: 'Forbidden', reason: 'not-an-admin', expectedAdvice: [] },
])('the advice after $code depends on the reason $reason', ({ code, reason, expectedAdvice }) => {
  const consoleError = vi.spyOn(console, 'error').mockImplementation(() => {});
  vi.stubEnv('FLEETGATE_DEBUG', '');
  onTestFinished(() => {
    consoleError.mockRestore();
    vi.unstubAllEnvs();
    process.exitCode = undefined;
  });

  reportFailure(new FleetgateError(code, 'the message', { reason }));

  expect(consoleError.mock.calls.flat()).toEqual(['fleetgate: the message', ...expectedAdvice]);
  expect(process.exitCode).toBe(1);
});
