import { vi } from 'vitest';
import { startDynamoDb } from './dynamodb.ts';
import { startTestHub } from './hub.ts';
import { buildClusterManifest, buildRbacList } from './manifests.ts';
import { buildClusterRole, buildRule } from './rbac-objects.ts';
import { startTokenIssuer } from './token-issuer.ts';

export const VIEW_ROLE = buildClusterRole('view', [buildRule(['get', 'list'], ['pods'])]);

/** Moves the clock of every hub in this process. Timers stay real. */
export function advanceTime(ms: number): void {
  if (!vi.isFakeTimers()) vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  vi.setSystemTime(Date.now() + ms);
}

/**
 * Starts two hub instances on one table, whose calls a test can measure and intercept. Neither has a scheduler, so only
 * the test starts sync runs. `sharedOptions` apply to every instance.
 */
export async function startSharedTableHubs(sharedOptions = {}) {
  const [database, issuer] = await Promise.all([startDynamoDb(), startTokenIssuer({ algorithm: 'ES256' })]);
  const instances = [];
  async function startInstance(options = {}) {
    const instance = await startTestHub({
      dynamodbEndpoint: database.url,
      only: ['review', 'admin'],
      ...sharedOptions,
      ...options,
    });
    instances.push(instance);
    return instance;
  }
  const hub = await startInstance();
  const secondHub = await startInstance({ keysDir: `${hub.dataDir}/keys` });
  await hub.admin.apply([issuer.buildManifest('corp')]);
  const pushSnapshot = (name, objects, options?) =>
    hub.admin.putSnapshot(name, buildRbacList([VIEW_ROLE, ...objects]), options);

  return {
    database,
    issuer,
    hub,
    secondHub,
    startInstance,
    /** Sends a snapshot of these objects and the role `view`. */
    pushSnapshot,

    async addPushedCluster(name, objects, spec = {}) {
      await hub.admin.apply([buildClusterManifest(name, spec)]);
      await pushSnapshot(name, objects);
    },

    async addScannedCluster(name, scriptedCluster, spec = {}) {
      await hub.admin.apply([buildClusterManifest(name, { mode: 'scan', server: scriptedCluster.url, ...spec })]);
      await hub.admin.saveTokens(name, scriptedCluster.tokens);
    },

    /** Runs a review, and returns the namespaces by cluster name. '*' stands for all namespaces. */
    async getNamespacesByCluster(claims, spec = {}, instance = hub) {
      const entries = await instance.createClient(await issuer.signToken(claims)).clusters(spec);
      return Object.fromEntries(
        entries.map((entry) => [entry.clusterName, entry.allNamespaces ? '*' : entry.namespaces]),
      );
    },

    async stop() {
      vi.useRealTimers();
      await Promise.all(instances.map((instance) => instance.stop()));
      await Promise.all([database.stop(), issuer.stop()]);
    },
  };
}
