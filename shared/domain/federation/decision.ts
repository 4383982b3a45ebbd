import { resolveProvider } from '../secret-stores/descriptors.ts';
import type { Provider } from '../secret-stores/providers/schema.ts';
import type { AllowingRule } from './access-check-schema.ts';
import { compilePolicy, type Policy, type PolicyMatcher, type SecretQuery } from './policy.ts';
import type { ResolvedStore } from './server-entries.ts';

export const DENIAL_MESSAGES = {
  'no-policy': 'no FederationAuthorization names this identity',
  'store-not-allowed': 'no policy of this identity names this store',
  'key-not-allowed': 'no policy of this identity has a pattern for this key',
  'unknown-store': 'no FederationServer exposes a store of this name',
  'dangling-store': "the store's secretStoreRef names a SecretStore that the hub does not have",
} as const;

type AccessDecision = ({ allowed: true } & AllowingRule) | { allowed: false; reason: keyof typeof DENIAL_MESSAGES };

/** The table cache returns the same object until a policy changes, so each version of a policy is compiled once. */
const MATCHERS_BY_POLICY = new WeakMap<Policy, PolicyMatcher>();

/** The broker and `fleetgate federation check` both decide here. A read that no rule allows is denied. */
export function decideSecretAccess(
  query: SecretQuery,
  candidatePolicies: Policy[],
  resolvedStore: ResolvedStore | undefined,
): AccessDecision {
  if (!resolvedStore) return { allowed: false, reason: 'unknown-store' };
  if (!resolvedStore.manifest) return { allowed: false, reason: 'dangling-store' };
  const policies = candidatePolicies.filter((policy) => getMatcher(policy).matchesWorkload(query.workload));
  if (policies.length === 0) return { allowed: false, reason: 'no-policy' };

  const effectiveKey = getEffectiveKey(query.key, resolvedStore.manifest.spec.provider);
  for (const policy of policies) {
    const rule = getMatcher(policy).findAllowingRule(query, effectiveKey);
    if (rule) return { allowed: true, ...rule };
  }
  const hasRuleForStore = policies.some(({ allow }) => allow.some((rule) => rule.store === query.store));
  return { allowed: false, reason: hasRuleForStore ? 'key-not-allowed' : 'store-not-allowed' };
}

function getMatcher(policy: Policy): PolicyMatcher {
  let matcher = MATCHERS_BY_POLICY.get(policy);
  if (!matcher) {
    matcher = compilePolicy(policy);
    MATCHERS_BY_POLICY.set(policy, matcher);
  }
  return matcher;
}

/** Returns the name that the store reads for `key`. */
function getEffectiveKey(key: string, provider: Provider): string {
  return key.startsWith('/') && resolveProvider(provider).descriptor.ignoresLeadingSlash ? key.slice(1) : key;
}
