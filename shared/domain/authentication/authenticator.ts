import type { TableCache } from '../../platform/cache/table-cache.ts';
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import type { Outbound } from '../../platform/outbound/outbound.ts';
import { formatAccountName, toAccount } from '../accounts/account.ts';
import { TOKEN_PREFIX } from '../accounts/credential.ts';
import { verifyCredential } from '../accounts/verify-credential.ts';
import { getAccountGrants } from '../grants/repository.ts';
import type { Authenticate, Caller } from '../identity/caller.ts';
import { createVerifier, type VerifierOptions } from '../identity/verifier.ts';

const MIB = 2 ** 20;

/**
 * Authenticates the callers of review, admin and the proxy. It accepts the tokens and certificates of Issuers, and hub
 * credentials, and it rejects disabled accounts. The broker trusts other issuers, and so has a verifier of its own.
 */
export function createAuthenticator(
  { cache, outbound }: { cache: TableCache; outbound: Outbound },
  audienceField: VerifierOptions['audienceField'],
): Authenticate {
  const verifyWithIssuer = createVerifier({ cache, outbound, trustDomain: 'spec', audienceField });
  const memoizeDisabled = cache.createMemo<boolean>({ maxBytes: 8 * MIB, estimateBytes: () => 0 });
  const memoizeCaller = cache.createMemo<Caller>({
    maxBytes: 4 * MIB,
    estimateBytes: ({ username }) => 300 + username.length,
  });

  return async (credentials) => {
    const { token } = credentials;
    const caller = token?.startsWith(TOKEN_PREFIX)
      ? await memoizeCaller(token, (reader) => verifyCredential(reader, token))
      : await verifyWithIssuer(credentials);

    // This read also loads the caller's own grants into the cache, which saves the request a round of reads.
    const account = toAccount(caller);
    const name = formatAccountName(account);
    const isDisabled = await memoizeDisabled(
      name,
      async (reader) => (await getAccountGrants(reader, account)).isDisabled,
    );
    if (!isDisabled) return caller;
    throw new FleetgateError('Unauthorized', `the account ${name} is disabled at the hub`, {
      reason: 'account-disabled',
      caller,
    });
  };
}
