/** `fleetgate/desktop`: kubeconfig merging, registration providers, and the main-process side of a desktop app. */
export type { ProductManifest } from './host/product-manifest.ts';
export { handleClusterRegistration, type RegistrationHostOptions } from './host/registration-host.ts';
export { writeKubeconfigAtomically } from './kubeconfig/atomic-write.ts';
export { type MergeOptions, mergeKubeconfig } from './kubeconfig/merge.ts';
export { enforcePrivateDirectoryPermissions, enforcePrivateFilePermissions } from './kubeconfig/private-permissions.ts';
export type { AzureOptions } from './providers/azure.ts';
export type { ClusterApiOptions } from './providers/cluster-api.ts';
export type { EksOptions } from './providers/eks.ts';
export type { FleetgateOptions } from './providers/fleetgate.ts';
export type { GkeOptions } from './providers/gke.ts';
export { type IsolatedTools, withIsolatedTools } from './providers/isolated-tools.ts';
export type { KindOptions } from './providers/kind.ts';
export type {
  ClusterRegistrationProvider,
  ClusterRegistrationResult,
  ClusterRegistrationRuntime,
} from './providers/provider.ts';
export { clusterRegistrationProviders, registerCluster } from './providers/register-cluster.ts';
export { currentCluster, type RetrievedCluster, saveCluster } from './providers/retrieved-cluster.ts';
