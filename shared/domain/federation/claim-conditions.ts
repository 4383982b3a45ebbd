import { getClaim } from '../identity/claims.ts';
import { ANY_SEQUENCE, matchWildcard } from './wildcard.ts';

type ClaimValue = string | number | boolean;

/** A token meets the condition if its `claim` matches any of `patterns`, in which `*` matches any text. */
export interface ClaimCondition {
  claim: string;
  patterns: string[];
}

interface ClaimRequirements {
  subject?: string;
  claims?: Record<string, ClaimValue | ClaimValue[]>;
}

export function buildClaimConditions({ subject, claims = {} }: ClaimRequirements): ClaimCondition[] {
  const conditions = Object.entries(claims).map(([claim, expected]) => ({
    claim,
    patterns: [expected].flat().map(String),
  }));
  return subject === undefined ? conditions : [{ claim: 'sub', patterns: [subject] }, ...conditions];
}

/** Returns a claim's scalar values as strings, because GitHub sends `"123"` where a policy may have `123`. */
export function getClaimValues(claims: Record<string, unknown>, name: string): string[] {
  const values = [getClaim(claims, name) ?? []].flat();
  return values.filter((value) => typeof value !== 'object').map(String);
}

export function meetsCondition(claims: Record<string, unknown>, { claim, patterns }: ClaimCondition): boolean {
  return getClaimValues(claims, claim).some((value) => patterns.some((pattern) => matchesPattern(pattern, value)));
}

/** Unlike in a key glob, brackets are literal (`dependabot[bot]`), and `*` matches the slashes in a branch name. */
function matchesPattern(pattern: string, value: string): boolean {
  if (!pattern.includes('*')) return pattern === value;
  const elements = [...pattern].map((character) => (character === '*' ? ANY_SEQUENCE : character));
  return matchWildcard(elements, [...value], Object.is);
}
