import type { Account } from '../../../shared/domain/accounts/schema.ts';
import { HUB_ISSUER } from '../../../shared/domain/identity/caller.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import type { Client, Grant } from '../../api/index.ts';

const MAX_LISTED_ISSUERS = 10;

export interface AccountFlags {
  issuer?: string;
  user?: string;
  bot?: string;
}

export interface SubjectFlags extends AccountFlags {
  group?: string;
}

export async function resolveAccount(hub: Client, { issuer, user, bot }: AccountFlags): Promise<Account> {
  if (bot !== undefined) return { issuer: HUB_ISSUER, user: bot };
  if (user === undefined) throw new FleetgateError('Invalid', 'say who, with --user or --bot');
  return { issuer: issuer ?? (await fetchDefaultIssuerName(hub)), user };
}

export async function resolveSubject(hub: Client, flags: SubjectFlags): Promise<Grant['spec']['subject']> {
  const { issuer, user, group, bot } = flags;
  if (group !== undefined) return { issuer: issuer ?? (await fetchDefaultIssuerName(hub)), group };
  if (user === undefined && bot === undefined) {
    throw new FleetgateError('Invalid', 'say who, with --user, --group or --bot');
  }
  return resolveAccount(hub, flags);
}

/** Returns the name of the hub's only Issuer. Throws if the hub has none or several. */
async function fetchDefaultIssuerName(hub: Client): Promise<string> {
  const { items } = await hub.listPage('issuers', { limit: MAX_LISTED_ISSUERS });
  const names = items.map(({ metadata }) => metadata.name);
  if (names[0] && names.length === 1) return names[0];
  const detail = names.length > 0 ? `the hub has several, such as ${names.join(', ')}` : 'the hub has none yet';
  throw new FleetgateError('Invalid', `name the Issuer with --issuer; ${detail}`);
}
