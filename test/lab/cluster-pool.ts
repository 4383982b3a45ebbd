/**
 * The API servers behind `leaseCluster` (shared-cluster.ts). The pool runs in Vitest's main process, and a lease is one
 * HTTP response that stays open. The operating system closes the connection of a worker that crashes, so every lease
 * ends.
 */
import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { inspect } from 'node:util';
import { type ClusterState, readClusterState, resetCluster } from './cluster-reset.ts';
import { type ControlPlane, startControlPlane } from './control-plane.ts';
import { startServer } from './servers.ts';

const SHARED_OPTIONS = { audit: true, users: { bob: [], ci: [], reader: [] } };

interface PooledCluster {
  controlPlane: ControlPlane;
  initialState: ClusterState;
}

export interface LeaseRequest {
  controllerManager: boolean;
}

async function startPooledCluster(): Promise<PooledCluster> {
  const controlPlane = await startControlPlane(SHARED_OPTIONS);
  return { controlPlane, initialState: await readClusterState(controlPlane) };
}

/** The pool starts empty, and grows to the largest number of simultaneous leases, so no lease waits for another. */
export async function startClusterPool() {
  const idleClusters: PooledCluster[] = [];
  const activeLeases = new Set<Promise<void>>();

  async function acquireCluster(): Promise<PooledCluster> {
    const cluster = idleClusters.pop();
    if (!cluster) return startPooledCluster();
    await cluster.controlPlane.stopControllerManager();
    const isReusable = await resetCluster(cluster.controlPlane, cluster.initialState).catch((error) => {
      console.error('The pool replaces a shared cluster that it could not reset:', error);
      return false;
    });
    if (isReusable) return cluster;
    await cluster.controlPlane.stop();
    return acquireCluster();
  }

  async function serveLease(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // `end` arrives before the request for a following lease does, which `close` may not.
    const connectionClosed = new Promise((resolve) => request.socket.once('end', resolve).once('close', resolve));
    const { controllerManager } = (await json(request)) as LeaseRequest;
    const cluster = await acquireCluster();
    try {
      if (controllerManager) await cluster.controlPlane.startControllerManager();
      response.write(`${JSON.stringify(cluster.controlPlane.connection)}\n`);
      await connectionClosed;
    } finally {
      // The cluster is idle before its controller manager has exited, so that the next lease starts no other server.
      idleClusters.push(cluster);
      await cluster.controlPlane.stopControllerManager();
    }
  }

  const server = await startServer((request, response) => {
    const lease = serveLease(request, response)
      .catch((error) => void response.writeHead(500).end(inspect(error)))
      .finally(() => activeLeases.delete(lease));
    activeLeases.add(lease);
  });

  return {
    url: server.url,
    async stop(): Promise<void> {
      await server.stop();
      await Promise.all(activeLeases);
      await Promise.all(idleClusters.map(({ controlPlane }) => controlPlane.stop()));
    },
  };
}
