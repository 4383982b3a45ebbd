/** The names that the bootstrap manifest shares with the commands that read its objects back. */
import { PROXY_ACCOUNT, RECONCILER_ACCOUNT } from '../clusters/managed-objects.ts';
import { getCapabilities, type TokenPurpose } from '../clusters/modes.ts';
import type { Cluster } from '../clusters/schema.ts';

export const SCANNER_ACCOUNT = 'fleetgate-scanner';
export const PUSHER_ACCOUNT = 'fleetgate-pusher';

export const SERVICE_ACCOUNTS: Record<TokenPurpose, string> = {
  scanner: SCANNER_ACCOUNT,
  proxy: PROXY_ACCOUNT,
  reconciler: RECONCILER_ACCOUNT,
};

/** The audience of the pusher's token for the hub. No API server accepts it. */
export const PUSH_AUDIENCE = 'fleetgate';

/** The group that an EKS access entry gives to the scanner's IAM role. */
export const EKS_SCANNER_GROUP = 'fleetgate-scanners';

export interface TokenAccount {
  account: string;
  /** The Secret in which Kubernetes puts the account's token. */
  secret: string;
  /** The token's field in the tokens JSON. */
  field: `${TokenPurpose}Token`;
}

/** Lists the ServiceAccounts whose tokens the hub holds for a cluster. An IAM scanner needs none. */
export function listTokenAccounts(spec: Cluster['spec']): TokenAccount[] {
  if (spec.scanner) return [];
  return getCapabilities(spec).tokenPurposes.map((purpose) => ({
    account: SERVICE_ACCOUNTS[purpose],
    secret: `${SERVICE_ACCOUNTS[purpose]}-token`,
    field: `${purpose}Token`,
  }));
}
