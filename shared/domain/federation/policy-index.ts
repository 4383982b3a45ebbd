/**
 * The policy index finds a workload's policies without reading those of other workloads.
 *
 * A policy is indexed by the exact values that it requires, such as (issuer, namespace, name). The list of those fields
 * is its shape. A fleet has few shapes however many policies it has, and a request does one lookup for each shape for
 * which its workload has values.
 */
import { parseServiceAccountUsername } from '../identity/claims.ts';
import { buildClaimConditions, getClaimValues } from './claim-conditions.ts';
import { findOwnerCondition } from './owner-binding.ts';
import type { KubernetesIdentity, OidcIdentity, Policy } from './policy.ts';
import { parseServiceAccount, type Workload } from './workload.ts';

/** These objects are stored and are hashed into keys, so the names and the order of their properties must not change. */
type IndexField =
  | { of: 'issuer' | 'namespace' | 'name' }
  | { of: 'label'; name: string }
  /** If `parts` is set, only that many leading parts of the claim count: those that precede a pattern's `*`. */
  | { of: 'claim'; name: string; parts?: number };

export type PolicyShape = IndexField[];

/** A shape, with one value for each of its fields. */
export interface PolicyLookup {
  shape: PolicyShape;
  values: string[];
}

interface FieldConstraint {
  field: IndexField;
  allowedValues: string[];
}

export function getPolicyShape(policy: Policy): PolicyShape {
  return listConstraints(policy).map(({ field }) => field);
}

/** Lists the lookups that must find `policy`. */
export function listPolicyLookups(policy: Policy): PolicyLookup[] {
  const constraints = listConstraints(policy);
  const shape = constraints.map(({ field }) => field);
  const valuesByField = constraints.map(({ allowedValues }) => allowedValues);
  return listCombinations(valuesByField).map((values) => ({ shape, values }));
}

/** Lists the lookups that find the policies of `shape` that can apply to `workload`. */
export function listWorkloadLookups(workload: Workload, shape: PolicyShape): PolicyLookup[] {
  const valuesByField = shape.map((field) => getWorkloadValues(workload, field));
  return listCombinations(valuesByField).map((values) => ({ shape, values }));
}

/** Returns the Cartesian product of the lists, without duplicates. */
function listCombinations(valuesByField: string[][]): string[][] {
  let combinations: string[][] = [[]];
  for (const values of valuesByField) {
    const distinctValues = [...new Set(values)];
    combinations = combinations.flatMap((prefix) => distinctValues.map((value) => [...prefix, value]));
  }
  return combinations;
}

function getWorkloadValues(workload: Workload, field: IndexField): string[] {
  switch (field.of) {
    case 'issuer':
      return [workload.issuer];
    case 'claim':
      return getClaimValues(workload.claims, field.name).map((value) => getLeadingParts(value, field.parts));
    case 'label': {
      const value = workload.issuerLabels?.[field.name];
      return typeof value === 'string' ? [value] : [];
    }
    default: {
      const value = parseServiceAccountUsername(workload.claims.sub)?.[field.of];
      return value === undefined ? [] : [value];
    }
  }
}

function listConstraints({ identity: { kubernetes, oidc } }: Policy): FieldConstraint[] {
  if (kubernetes) return [...listIssuerConstraints(kubernetes), ...listServiceAccountConstraints(kubernetes)];
  return oidc ? [...listIssuerConstraints(oidc), ...listOwnerConstraints(oidc)] : [];
}

function listIssuerConstraints({ issuer, issuerSelector }: KubernetesIdentity | OidcIdentity): FieldConstraint[] {
  if (issuer) return [{ field: { of: 'issuer' }, allowedValues: [issuer] }];
  const { matchLabels = {}, matchExpressions = [] } = issuerSelector ?? {};
  const exactLabels = Object.entries(matchLabels).map(([key, value]) => ({ key, values: [value] }));
  // Only the first `In` expression is indexed, because each one multiplies the number of index entries.
  const inExpressions = matchExpressions.filter(({ operator }) => operator === 'In').slice(0, 1);
  return [...exactLabels, ...inExpressions]
    .sort((left, right) => (left.key < right.key ? -1 : 1))
    .map(({ key, values = [] }) => ({ field: { of: 'label', name: key }, allowedValues: values }));
}

function listServiceAccountConstraints({ serviceAccount }: KubernetesIdentity): FieldConstraint[] {
  const account = parseServiceAccount(serviceAccount);
  if (!account) return [];
  return (['namespace', 'name'] as const)
    .filter((property) => account[property] !== '*')
    .map((property) => ({ field: { of: property }, allowedValues: [account[property]] }));
}

function listOwnerConstraints(identity: OidcIdentity): FieldConstraint[] {
  const condition = findOwnerCondition(buildClaimConditions(identity));
  if (!condition) return [];
  const literalPartCounts = condition.patterns
    .filter((pattern) => pattern.includes('*'))
    .map((pattern) => splitAfterSeparators(pattern.slice(0, pattern.indexOf('*'))).length);
  const parts = literalPartCounts.length > 0 ? Math.min(...literalPartCounts) : undefined;
  const allowedValues = condition.patterns.map((pattern) => getLeadingParts(pattern, parts));
  return [{ field: { of: 'claim', name: condition.claim, parts }, allowedValues }];
}

/** Returns the parts of `text` that end in `:` or `/`. */
function splitAfterSeparators(text: string): string[] {
  return text.match(/[^:/]*[:/]/g) ?? [];
}

function getLeadingParts(text: string, partCount: number | undefined): string {
  return partCount ? splitAfterSeparators(text).slice(0, partCount).join('') : text;
}
