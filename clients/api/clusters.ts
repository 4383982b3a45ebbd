import type { ClusterResponse, PusherHub, SyncResponse } from '../../shared/api/clusters.ts';
import type { Bootstrap, ClusterTokens } from '../../shared/domain/bootstrap/schema.ts';
import type { ClusterNamespace } from '../../shared/domain/clusters/status-schema.ts';
import { systemClock } from '../../shared/platform/clock/clock.ts';
import type { HubConnection } from './connection.ts';

const POLL_INTERVAL_MS = 1000;

/** Takes the response to a request that starts a sync run, and polls after a 202 until the run has ended. */
export async function waitForSync({ callRoute }: HubConnection, cluster: string, firstResponse: SyncResponse) {
  let response = firstResponse;
  while ('statusUrl' in response) {
    await systemClock.sleep(POLL_INTERVAL_MS);
    const id = response.statusUrl.slice(response.statusUrl.lastIndexOf('/') + 1);
    response = await callRoute('GET /api/clusters/:cluster/passes/:id', { params: { cluster, id } });
  }
  return response;
}

export function createClusterMethods(connection: HubConnection) {
  const { callRoute } = connection;
  const fetchBootstrap = (cluster: string, hub?: PusherHub): Promise<Bootstrap> =>
    callRoute('GET /api/clusters/:cluster/bootstrap', { params: { cluster }, query: hub });

  return {
    /** Returns the YAML to apply to the cluster. By default, a pusher reaches the hub where this client does. */
    bootstrap: async (cluster: string, hub?: PusherHub) => (await fetchBootstrap(cluster, hub)).manifest,

    /** Returns that YAML, and the command that then prints the tokens for `saveTokens`. */
    bootstrapSteps: fetchBootstrap,

    saveTokens: (cluster: string, body: ClusterTokens): Promise<ClusterResponse> =>
      callRoute('PUT /api/clusters/:cluster/tokens', { params: { cluster }, body }),

    /** Starts one sync run now. It fails with `Conflict` while another is in progress. */
    async reconcile(cluster: string): Promise<ClusterResponse> {
      const response = await callRoute('POST /api/clusters/:cluster/reconcile', { params: { cluster } });
      return waitForSync(connection, cluster, response);
    },

    async removeSource(cluster: string, source: string): Promise<ClusterResponse> {
      const response = await callRoute('DELETE /api/clusters/:cluster/snapshot', {
        params: { cluster },
        query: { source },
      });
      return waitForSync(connection, cluster, response);
    },

    namespaces: async (cluster: string): Promise<ClusterNamespace[]> =>
      (await callRoute('GET /api/clusters/:cluster/namespaces', { params: { cluster } })).items,
  };
}
