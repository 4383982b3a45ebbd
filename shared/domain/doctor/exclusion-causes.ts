/** Why reviews may exclude a cluster, with the most likely cause first. */
export const EXCLUSION_CAUSES = ['prefix', 'authorizer', 'identity', 'not-scanned'] as const;
