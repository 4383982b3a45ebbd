import type { Principal } from '../../platform/errors/fleetgate-error.ts';
import type { Account } from './schema.ts';

export function formatAccountName({ issuer, user }: Account): string {
  return `${issuer}:${user}`;
}

export function toAccount({ issuer, username }: Principal): Account {
  return { issuer, user: username };
}
