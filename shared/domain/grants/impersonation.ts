import type { Tier } from './tiers.ts';

/** The user that a cluster sees when a caller's only grants there are to their groups. */
export const GROUP_MEMBER_USER = 'fleetgate:group-member';

/** Formats the group that is the only subject of a tier's binding. `namespace` may be `*`. */
export function formatTierGroup({ tier, namespace }: { tier: Tier; namespace: string }): string {
  return `fleetgate:tier:${tier}:${namespace}`;
}

/**
 * Formats the impersonated uid, which identifies a principal in a cluster's audit log.
 * Characters that an HTTP header would reject or trim are percent-encoded, so that two names never collide.
 */
export function formatPrincipalUid(issuer: string, username: string): string {
  return `${issuer}:${username.replace(/[%\p{Cc}]| $/gu, encodeURIComponent)}`;
}

export function formatImpersonatedUser(issuer: string, username: string): string {
  return `fleetgate:user:${formatPrincipalUid(issuer, username)}`;
}
