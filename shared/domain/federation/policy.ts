import { parseServiceAccountUsername } from '../identity/claims.ts';
import type { AllowingRule } from './access-check-schema.ts';
import type { FederationAuthorization, IssuerSelector } from './authorization-schema.ts';
import { buildClaimConditions, meetsCondition } from './claim-conditions.ts';
import { parseGlob } from './glob.ts';
import { findOwnerCondition } from './owner-binding.ts';
import { parseServiceAccount, type Workload } from './workload.ts';

/** The part of a FederationAuthorization that the policy index holds. */
export type Policy = FederationAuthorization['spec'] & { name: string };

export type KubernetesIdentity = NonNullable<Policy['identity']['kubernetes']>;
export type OidcIdentity = NonNullable<Policy['identity']['oidc']>;

export interface SecretQuery {
  workload: Workload;
  store: string;
  key: string;
}

export interface PolicyMatcher {
  matchesWorkload(workload: Workload): boolean;
  /** `effectiveKey` is the name that the store reads. It differs from `query.key` if the store drops a leading slash. */
  findAllowingRule(query: SecretQuery, effectiveKey: string): AllowingRule | undefined;
}

type WorkloadPredicate = (workload: Workload) => boolean;

/** The result is stored in index entries that are compared by digest, so the order of its fields must not change. */
export function toPolicy({ metadata, spec }: FederationAuthorization): Policy {
  return { name: metadata.name, ...spec };
}

export function compilePolicy({ name, identity, allow }: Policy): PolicyMatcher {
  const compiledPatterns = allow.flatMap(({ store, keys }, ruleIndex) =>
    keys.map((pattern) => ({ store, glob: parseGlob(pattern), result: { policy: name, rule: ruleIndex, pattern } })),
  );

  return {
    matchesWorkload: compileIdentity(identity),

    findAllowingRule({ workload, store: requestedStore, key }, effectiveKey) {
      const variables = {
        issuer: workload.issuer,
        namespace: parseServiceAccountUsername(workload.claims.sub)?.namespace,
      };
      const match = compiledPatterns.find(({ store, glob, result }) => {
        if (store !== requestedStore || !glob.matchesKey(key, variables)) return false;
        // Otherwise a pattern of two segments would allow `top` as `/top`, with its first `*` matching empty text.
        return effectiveKey === key || result.pattern.startsWith('/') || glob.matchesKey(effectiveKey, variables);
      });
      return match?.result;
    },
  };
}

function compileIdentity({ kubernetes, oidc }: Policy['identity']): WorkloadPredicate {
  if (oidc) return compileOidcIdentity(oidc);
  return kubernetes ? compileKubernetesIdentity(kubernetes) : () => false;
}

function compileOidcIdentity(identity: OidcIdentity): WorkloadPredicate {
  const conditions = buildClaimConditions(identity);
  // One condition must identify the token's owner, such as its repository, because anyone can get a CI service's token.
  // Admission checks that too, but the issuer may have been added, or its URL changed, since then.
  return (workload) =>
    matchesIssuer(identity, workload) &&
    conditions.every((condition) => meetsCondition(workload.claims, condition)) &&
    findOwnerCondition(conditions, String(workload.claims.iss)) !== undefined;
}

function compileKubernetesIdentity(identity: KubernetesIdentity): WorkloadPredicate {
  const expected = parseServiceAccount(identity.serviceAccount);
  return (workload) => {
    const actual = parseServiceAccountUsername(workload.claims.sub);
    if (!expected || !actual || !matchesIssuer(identity, workload)) return false;
    return matchesName(expected.namespace, actual.namespace) && matchesName(expected.name, actual.name);
  };
}

function matchesName(expected: string, actual: string): boolean {
  return expected === '*' || expected === actual;
}

function matchesIssuer({ issuer, issuerSelector }: KubernetesIdentity | OidcIdentity, workload: Workload): boolean {
  return issuerSelector ? matchesSelector(issuerSelector, workload.issuerLabels) : issuer === workload.issuer;
}

function matchesSelector(selector: IssuerSelector, labels: Record<string, string> = {}): boolean {
  const { matchLabels = {}, matchExpressions = [] } = selector;
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values }) => {
      const hasMatchingLabel = Object.hasOwn(labels, key) && (!values?.length || values.includes(labels[key] ?? ''));
      const isNegated = operator === 'NotIn' || operator === 'DoesNotExist';
      return isNegated ? !hasMatchingLabel : hasMatchingLabel;
    })
  );
}
