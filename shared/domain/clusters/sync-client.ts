import { randomUUID } from 'node:crypto';
import pMap from 'p-map';
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import type { Table } from '../../platform/table/table.ts';
import { getSyncResult } from './state-repository.ts';
import type { RunSync, SyncRequest, SyncResult } from './sync-request.ts';

/** How long a sync run waits for the lease of the run before it. */
const LEASE_WAIT_MS = 60_000;
/** How long a change waits for the sync runs that it triggers. */
const TRIGGER_WAIT_MS = 5000;
const TRIGGER_CONCURRENCY = 16;
/** Lambda's maximum timeout: no sync run can last longer. */
const MAX_SYNC_DURATION_MS = 15 * 60_000;

/** A sync run that is still in progress, and will store its result under `id`. The id starts with the request's time. */
export interface RunningSync {
  outcome: 'running';
  id: string;
}

export interface SyncClientDependencies {
  table: Table;
  runSync: RunSync;
  /** Behind a gateway: how long a request waits for its sync run before it responds with 202. */
  respondWithinMs?: number;
}

export type SyncClient = ReturnType<typeof createSyncClient>;

/** Admin may neither write the index nor decrypt a token, so it requests sync runs from the scan function. */
export function createSyncClient({ table, runSync, respondWithinMs }: SyncClientDependencies) {
  const { clock } = table;

  /** Resolves to undefined after `timeoutMs`. The work goes on. */
  function waitWithTimeout<T>(work: Promise<T>, timeoutMs: number): Promise<T | undefined> {
    const timer = new AbortController();
    const timeout = clock.sleep(timeoutMs, timer.signal).then(() => undefined);
    return Promise.race([work, timeout]).finally(() => timer.abort());
  }

  return {
    /** Starts a sync run, and waits for its result as long as the gateway allows. */
    async requestSync(request: SyncRequest): Promise<SyncResult | RunningSync> {
      const waitingRequest = { waitMs: LEASE_WAIT_MS, ...request };
      if (respondWithinMs === undefined) return runSync(waitingRequest);
      const id = `${clock.now()}-${randomUUID()}`;
      // The other half of the time covers the skew between the two functions' clocks, and the response.
      const report = { id, after: clock.now() + respondWithinMs / 2 };
      const result = await waitWithTimeout(runSync({ ...waitingRequest, report }), respondWithinMs);
      return result ?? { outcome: 'running', id };
    },

    /** Returns the result of a run for which `requestSync` gave `running`. */
    async pollSync(cluster: string, id: string): Promise<SyncResult | RunningSync> {
      const requestedAt = /^(\d{13})-[\w-]{36}$/.exec(id)?.[1];
      if (!requestedAt) throw new FleetgateError('NotFound', 'there is no sync run with this id');
      const result = await getSyncResult(table.reader, cluster, id);
      if (result) return result;
      if (clock.now() - Number(requestedAt) < MAX_SYNC_DURATION_MS) return { outcome: 'running', id };
      return { outcome: 'failed', message: 'the sync run ended without a result; run it again' };
    },

    /**
     * Starts one run of `task` for each cluster after a change, and waits briefly so that a quick run shows in the next
     * request. The change is already stored, so a run that fails here is left to the schedule.
     */
    async triggerSyncs(task: 'scan' | 'reconcile' | 'reindex', clusters: readonly string[]): Promise<void> {
      const startSync = (cluster: string) =>
        runSync({ waitMs: LEASE_WAIT_MS, cluster, task }).catch((error) => {
          console.error(`the sync run of cluster ${cluster} did not start:`, error);
        });
      await waitWithTimeout(pMap(new Set(clusters), startSync, { concurrency: TRIGGER_CONCURRENCY }), TRIGGER_WAIT_MS);
    },
  };
}
