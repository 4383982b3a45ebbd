import type { ClusterMode } from '../../../shared/domain/clusters/modes.ts';

const MODE_DESCRIPTIONS: Record<ClusterMode, string> = {
  scan: "The hub reads the cluster's RBAC, and can change nothing.",
  managed: 'The hub also grants access and proxies it. Its reconciler could make itself cluster admin.',
  push: 'The cluster sends its RBAC in, and the hub holds no token. For private clusters.',
};

/** Every cluster mode, in the order in which the console lists them. */
export const MODE_OPTIONS = Object.entries(MODE_DESCRIPTIONS).map(([mode, description]) => ({
  mode: mode as ClusterMode,
  description,
}));
