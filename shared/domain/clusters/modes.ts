/** What the hub can do with a cluster in each mode. Other code asks this table, and never compares mode names. */

export const CLUSTER_MODES = ['scan', 'push', 'managed'] as const;
export type ClusterMode = (typeof CLUSTER_MODES)[number];

export const DEFAULT_CLUSTER_MODE: ClusterMode = 'scan';

/** The jobs for which the hub can hold a ServiceAccount token of a cluster. Each has an encryption key of its own. */
export const TOKEN_PURPOSES = ['scanner', 'proxy', 'reconciler'] as const;
export type TokenPurpose = (typeof TOKEN_PURPOSES)[number];

export interface ModeCapabilities {
  /** The reconciler applies grants to the cluster, and the proxy forwards requests to it. */
  acceptsGrants: boolean;
  /** A job in the cluster sends its RBAC to the hub, which never connects to the cluster. */
  pushesSnapshots: boolean;
  /** A snapshot that an admin imports makes the cluster Ready, although the hub holds no token for it. */
  isReadyAfterImport: boolean;
  /** `spec.scanner` may name an IAM role, which takes the place of the stored tokens. */
  supportsIamScanner: boolean;
  /** The tokens that the hub stores. */
  tokenPurposes: readonly TokenPurpose[];
  /** The token with which a sync run connects, in a mode where it does. */
  syncTokenPurpose?: TokenPurpose;
}

const CAPABILITIES: Record<ClusterMode, ModeCapabilities> = {
  scan: {
    acceptsGrants: false,
    pushesSnapshots: false,
    isReadyAfterImport: true,
    supportsIamScanner: true,
    tokenPurposes: ['scanner'],
    syncTokenPurpose: 'scanner',
  },
  push: {
    acceptsGrants: false,
    pushesSnapshots: true,
    isReadyAfterImport: true,
    supportsIamScanner: false,
    tokenPurposes: [],
  },
  managed: {
    acceptsGrants: true,
    pushesSnapshots: false,
    isReadyAfterImport: false,
    supportsIamScanner: false,
    tokenPurposes: ['proxy', 'reconciler'],
    syncTokenPurpose: 'reconciler',
  },
};

/** Takes a Cluster's spec, or any other object with a `mode`. */
export function getCapabilities({ mode = DEFAULT_CLUSTER_MODE }: { mode?: ClusterMode }): ModeCapabilities {
  return CAPABILITIES[mode];
}
