import { createClusterClient } from './cluster-client.ts';
import { startControlPlane } from './control-plane.ts';
import type { ApiServerOptions } from './control-plane-config.ts';

export interface ClusterOptions extends ApiServerOptions {
  /** The name of the cluster, user and context in the cluster's kubeconfigs. */
  name?: string;
  /** Token Secrets, aggregated roles such as `view`, and namespace deletion need it. Default: true. */
  controllerManager?: boolean;
}

/**
 * Starts a private Kubernetes control plane on loopback, with no nodes. This takes seconds, so a test uses
 * `leaseCluster` (shared-cluster.ts) unless it stops the API server or needs its own `ApiServerOptions`.
 */
export async function startCluster(options: ClusterOptions = {}) {
  const controlPlane = await startControlPlane(options);
  if (options.controllerManager ?? true) await controlPlane.startControllerManager();

  return {
    ...createClusterClient(controlPlane.connection, options.name),
    /** Kills the API server. `startApiServer` restarts it with its data. */
    stopApiServer: controlPlane.stopApiServer,
    startApiServer: controlPlane.startApiServer,
    stop: controlPlane.stop,
  };
}

export type LabCluster = Awaited<ReturnType<typeof startCluster>>;
