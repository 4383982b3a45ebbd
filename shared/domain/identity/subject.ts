import { computeDigest } from '../../platform/hashing/digest.ts';
import type { Caller } from './caller.ts';

/** A user or a group that can be granted access. Equal names from two issuers are two subjects. */
export interface Subject {
  issuer: string;
  kind: 'User' | 'Group';
  name: string;
}

type GroupMember = Pick<Caller, 'issuer' | 'username' | 'groups'>;

/** Lists the user, and then each of their groups. */
export function listSubjects(caller: GroupMember): Subject[] {
  return [{ issuer: caller.issuer, kind: 'User', name: caller.username }, ...listGroupSubjects(caller)];
}

export function listGroupSubjects({ issuer, groups }: GroupMember): Subject[] {
  return groups.map((name) => ({ issuer, kind: 'Group', name }));
}

export function computeSubjectId({ issuer, kind, name }: Subject): string {
  return computeDigest([issuer, kind, name]);
}
