import { computeDigest } from '../../platform/hashing/digest.ts';
import type { ClusterNamespace } from '../clusters/status-schema.ts';
import { listLiveGrantsOnCluster } from '../grants/live-grants.ts';
import type { KubernetesApi } from '../kubernetes/api.ts';
import { reconcileRbac } from '../reconciler/reconcile.ts';
import { refreshNamespaces } from './namespaces.ts';
import type { SyncRun } from './sync-run.ts';

/** Grants that keep changing must not hold the lease forever. Each change has triggered a run of its own. */
const MAX_ROUNDS = 5;
const TERMINATING_MESSAGE =
  'its deletion or change of mode has begun; do that again, or save its tokens again to keep it';

/**
 * Returns a function that reconciles the cluster until its grants stop changing, and returns the remaining errors.
 * A second call sends the cluster no request unless a grant has changed. `listedNamespaces` saves the first round a read.
 */
export function createReconcileStep(run: SyncRun, api: KubernetesApi, listedNamespaces?: ClusterNamespace[]) {
  const { table, cluster, state, instanceId, protectedNamespaces } = run;
  let appliedDigest: string | undefined;
  let isFirstRound = true;
  let errors: string[] = [];

  return async function reconcileGrants(): Promise<string[]> {
    // A run must not restore what the clean-up of a terminating cluster has removed.
    if (cluster.serverFields?.isTerminating) return [TERMINATING_MESSAGE];
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const grants = await listLiveGrantsOnCluster(table.reader, cluster.metadata.uid);
      const digest = computeDigest(grants);
      if (digest === appliedDigest) break;
      const namespaces = (isFirstRound && listedNamespaces) || (await refreshNamespaces(run, api));
      isFirstRound = false;
      errors = await reconcileRbac({ table, cluster, api }, { instanceId, grants, namespaces, protectedNamespaces });
      appliedDigest = digest;
      state.lastReconcileAt = table.clock.now();
    }
    return errors;
  };
}
