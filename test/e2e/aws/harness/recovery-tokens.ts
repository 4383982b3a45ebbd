import { onTestFinished } from 'vitest';

export const RECOVERY_TOKEN_EVENT = { action: 'recovery-token', name: 'alice', reason: 'SSO is down' };

/** Invokes `adminLambda` directly to issue a recovery token, which is revoked when the current test ends. */
export function issueRecoveryToken(adminLambda) {
  onTestFinished(async () => {
    await adminLambda.invoke({ action: 'revoke-recovery-tokens' });
  });
  return adminLambda.invoke(RECOVERY_TOKEN_EVENT);
}
