/**
 * Real API servers that the test files of the e2e project share.
 *
 *     let cluster;
 *     beforeAll(async () => {
 *       cluster = await leaseCluster();
 *     });
 *     afterAll(() => cluster.stop());
 *
 * A lease is exclusive, and starts from the state of a new cluster: no object, change or audit event of an earlier lease
 * remains, so a test file cleans up nothing. Call `leaseCluster` twice for two clusters. A lease of a running server
 * takes under a second, so a test that needs a clean cluster may take its own. `stop` ends the lease, as does the end of
 * the process. Stop a hub that manages the cluster before the lease ends, or it may write into the next lease.
 *
 * The result has the members of `startCluster`'s, except `stopApiServer` and `startApiServer`. The audit log is on, and
 * `tokens` holds `admin` (in system:masters) and `bob`, `ci` and `reader` (in no group). `startKubelet` works with it.
 *
 * Use `startCluster` (cluster.ts) to stop the API server, or for `oidc` or `serviceAccountIssuer`. A running server takes
 * 10 seconds to load another OpenID issuer, which is longer than a new server takes to start.
 */
import { once } from 'node:events';
import http from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import type { ClusterOptions } from './cluster.ts';
import { createClusterClient } from './cluster-client.ts';
import type { LeaseRequest } from './cluster-pool.ts';

export async function leaseCluster(options: Pick<ClusterOptions, 'name' | 'controllerManager'> = {}) {
  const poolUrl = process.env.FLEETGATE_CLUSTER_POOL_URL;
  if (!poolUrl) throw new Error('FLEETGATE_CLUSTER_POOL_URL is not set: leaseCluster works only in the e2e project');

  const leaseRequest: LeaseRequest = { controllerManager: options.controllerManager ?? true };
  const request = http.request(poolUrl, { method: 'POST', agent: false }).end(JSON.stringify(leaseRequest));
  const [response] = (await once(request, 'response')) as [http.IncomingMessage];
  if (response.statusCode !== 200) throw new Error(`The pool could not provide a cluster: ${await text(response)}`);

  const lines = createInterface({ input: response });
  const [connectionJson] = await once(lines, 'line');
  lines.close();

  return {
    ...createClusterClient(JSON.parse(connectionJson), options.name),
    async stop(): Promise<void> {
      response.destroy();
    },
  };
}
