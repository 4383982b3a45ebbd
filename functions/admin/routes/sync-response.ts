import type { Context } from 'hono';
import type { ClusterResponse, SyncResponse } from '../../../shared/api/clusters.ts';
import { clusterKind } from '../../../shared/domain/clusters/kind.ts';
import type { RunningSync } from '../../../shared/domain/clusters/sync-client.ts';
import type { SyncResult } from '../../../shared/domain/clusters/sync-request.ts';
import type { Registry } from '../../../shared/domain/resources/registry.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';

const ERROR_CODE_BY_OUTCOME = {
  busy: 'Conflict',
  superseded: 'Conflict',
  refused: 'Invalid',
  failed: 'UpstreamFailed',
} as const;

export async function getClusterResponse(registry: Registry, name: string): Promise<ClusterResponse> {
  return (await registry.buildResponse(
    clusterKind,
    await registry.requireResource(clusterKind, name),
  )) as ClusterResponse;
}

/** Returns the cluster once its sync run is done, or 202 and a URL to poll. Throws for any other outcome. */
export async function buildSyncResponse(
  registry: Registry,
  c: Context,
  cluster: string,
  result: SyncResult | RunningSync,
): Promise<SyncResponse> {
  if (result.outcome === 'done') return getClusterResponse(registry, cluster);
  if (result.outcome !== 'running') {
    const { outcome, message = outcome } = result;
    const auditReason = `pass-${outcome}`;
    const reason = result.isDeniedByCluster ? 'cluster-denied' : auditReason;
    throw new FleetgateError(ERROR_CODE_BY_OUTCOME[outcome], message, { reason, auditReason });
  }
  const statusUrl = `/api/clusters/${cluster}/passes/${result.id}`;
  c.status(202);
  c.header('location', statusUrl);
  c.header('retry-after', '2');
  return { statusUrl };
}
