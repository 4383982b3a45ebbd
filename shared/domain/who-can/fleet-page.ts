import { decodeContinueToken, encodeContinueToken } from '../../platform/http/paging.ts';
import type { FleetReader, IndexedCluster } from '../access-index/fleet-reader.ts';
import { type FleetSearch, searchFleet } from '../access-index/fleet-search.ts';
import { OWN_SOURCE } from '../access-index/manifest.ts';
import { describeExternalAuthorizer } from '../clusters/external-authorizer.ts';
import type { Cluster } from '../clusters/schema.ts';
import { buildClusterStatus } from '../clusters/state.ts';
import { parseLabelSelector } from '../resources/label-selector.ts';
import type { BoundAccess, ClusterWarning, FleetPage, FleetQuery } from './schema.ts';

/** Runs `search` on one page of the clusters that `query` selects, and adds their warnings. */
export async function buildFleetPage(
  fleet: FleetReader,
  query: FleetQuery,
  search: FleetSearch<BoundAccess>,
): Promise<FleetPage> {
  const { clusterName, limit } = query;
  const matchesLabels = parseLabelSelector(query.labelSelector);
  const isSelected = ({ metadata }: Cluster) =>
    (clusterName === undefined || metadata.name === clusterName) && matchesLabels(metadata.labels);
  const options = { cursor: decodeContinueToken(query.continue), namePrefix: clusterName, isSelected, limit };
  const { results, nextCursor } = await searchFleet(fleet, options, search);

  const metadata = { continue: nextCursor && encodeContinueToken(nextCursor) };
  const page: FleetPage = { clusters: [], warnings: [], metadata };
  for (const { indexed, rows: subjects, isComplete } of results) {
    const warnings = listWarnings(indexed, fleet.clock.now());
    const stale = warnings.some(({ reason }) => reason === 'stale');
    if (subjects.length > 0) page.clusters.push({ clusterName: indexed.cluster.metadata.name, stale, subjects });
    // A cluster that is split has its warnings only in its last page.
    if (isComplete) page.warnings.push(...warnings);
  }
  return page;
}

function listWarnings({ cluster, state, sources }: IndexedCluster, now: number): ClusterWarning[] {
  const clusterName = cluster.metadata.name;
  const status = buildClusterStatus(cluster, state, now);
  const warnings: ClusterWarning[] = [];
  if (!sources.some(({ name }) => name === OWN_SOURCE)) {
    warnings.push({ clusterName, reason: 'not-indexed', message: 'the hub has not read its RBAC yet' });
  }
  if (status.stale) {
    warnings.push({ clusterName, reason: 'stale', message: 'its last good scan is over three intervals old' });
  }
  const authorizerMessage = describeExternalAuthorizer(cluster, status);
  if (authorizerMessage) warnings.push({ clusterName, reason: 'unseen-authorizer', message: authorizerMessage });
  return warnings;
}
