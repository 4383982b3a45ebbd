/** The hub cannot read an API server's flags, so a wrong prefix shows only in the names that its bindings use. */
import type { BoundSubject } from '../clusters/identity-mapping.ts';
import type { ClusterIdentity } from '../clusters/schema.ts';
import type { ReviewUser } from '../reviews/response-schema.ts';

export interface PrefixMismatch {
  field: 'usernamePrefix' | 'groupsPrefix';
  configuredPrefix: string;
  /** The prefix that the bindings use instead. */
  boundPrefix: string;
}

const PREFIX_FIELDS = [
  { kind: 'User', field: 'usernamePrefix' },
  { kind: 'Group', field: 'groupsPrefix' },
] as const;

const BUILT_IN_NAME = /^(system|fleetgate|kubeadm|eks):/;
/** `oidc:`, or the issuer's URL and `#`, which an API server adds by default. */
const COMMON_PREFIX = /^(oidc[:_-]|https:\/\/[^#]+#)/i;
/** This excludes `ex-`, because `ex-alice` is another user and not `alice` with a prefix. */
const PLAUSIBLE_PREFIX = /^$|[:#|]$|^oidc.$/i;
const UNPREFIXED_EMAIL = /^[^:#|]+@[^:#|]+$/;

/**
 * Finds where a cluster's bindings name `user`, or without one anybody, with a prefix that `identity` does not have.
 * `identities` are all those of the cluster.
 */
export function findPrefixMismatches(
  identity: ClusterIdentity,
  identities: ClusterIdentity[],
  subjects: BoundSubject[],
  user?: ReviewUser,
): PrefixMismatch[] {
  const mismatches: PrefixMismatch[] = [];
  for (const { kind, field } of PREFIX_FIELDS) {
    const configuredPrefix = identity[field] ?? '';
    const boundNames = subjects
      .filter((subject) => subject.kind === kind && !BUILT_IN_NAME.test(subject.name))
      .map(({ name }) => name);
    if (!user && configuredPrefix && boundNames.some((name) => name.startsWith(configuredPrefix))) continue;

    const observedPrefixes = user ? listUserPrefixes(boundNames, kind, user) : boundNames.map(inferPrefix);
    // A name with another issuer's prefix belongs to that issuer. A name without a prefix may belong to any.
    const otherPrefixes = identities.map((other) => other[field]).filter(Boolean);
    const knownPrefixes = new Set([configuredPrefix, ...otherPrefixes]);
    const boundPrefix = observedPrefixes.find((prefix) => prefix !== undefined && !knownPrefixes.has(prefix));
    if (boundPrefix !== undefined) mismatches.push({ field, configuredPrefix, boundPrefix });
  }
  return mismatches;
}

/** Lists the prefixes with which `boundNames` name the user or, for the kind Group, one of their groups. */
function listUserPrefixes(boundNames: string[], kind: BoundSubject['kind'], user: ReviewUser): string[] {
  const tokenNames = kind === 'User' ? [user.username] : user.groups;
  return boundNames.flatMap((boundName) =>
    tokenNames
      .filter((tokenName) => boundName.endsWith(tokenName))
      .map((tokenName) => boundName.slice(0, boundName.length - tokenName.length))
      .filter((prefix) => PLAUSIBLE_PREFIX.test(prefix)),
  );
}

/** Without a user to look for, only a common prefix, or an email address that has none, is recognizable. */
function inferPrefix(boundName: string): string | undefined {
  const commonPrefix = COMMON_PREFIX.exec(boundName)?.[0];
  if (commonPrefix) return commonPrefix;
  return UNPREFIXED_EMAIL.test(boundName) ? '' : undefined;
}
