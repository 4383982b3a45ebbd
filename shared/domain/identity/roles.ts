import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import type { Caller } from './caller.ts';
import type { Subject } from './subject.ts';

/** A caller's role in the admin API. An auditor may only read. */
export type HubRole = 'admin' | 'auditor' | 'none';

/** The subjects that a deployment names for each role. */
export interface RoleSubjects {
  admins: readonly Subject[];
  auditors: readonly Subject[];
}

const ROLE_SUBJECT_PATTERN = /^(?<issuer>[a-z0-9-]{1,63}):(?<kind>user|group):(?<name>.+)$/;

/** Parses an admin or auditor of a deployment: `ISSUER:user:NAME` or `ISSUER:group:NAME`. */
export function parseRoleSubject(text: string): Subject {
  const { issuer, kind, name } = ROLE_SUBJECT_PATTERN.exec(text)?.groups ?? {};
  if (!issuer || !name) {
    throw new FleetgateError('Invalid', `${JSON.stringify(text)} is neither ISSUER:user:NAME nor ISSUER:group:NAME`);
  }
  return { issuer, kind: kind === 'user' ? 'User' : 'Group', name };
}

export function resolveRole(
  { admins, auditors }: RoleSubjects,
  caller: Pick<Caller, 'issuer' | 'username' | 'groups'>,
): HubRole {
  const matchesCaller = ({ issuer, kind, name }: Subject) =>
    issuer === caller.issuer && (kind === 'User' ? name === caller.username : caller.groups.includes(name));
  if (admins.some(matchesCaller)) return 'admin';
  return auditors.some(matchesCaller) ? 'auditor' : 'none';
}
