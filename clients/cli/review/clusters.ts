import { describeRequest } from '../../../shared/domain/rbac/describe.ts';
import { type RequestArguments, resolveRequest } from '../../../shared/domain/rbac/resource-names.ts';
import type { Scope } from '../../../shared/domain/rbac/scope.ts';
import type { ClusterEntry } from '../../../shared/domain/reviews/response-schema.ts';
import { connectHub } from '../../login/hub-connection.ts';
import type { OutputFormat } from '../flags/flags.ts';
import { formatLabels, formatTruncatedList } from '../output/format.ts';
import { type OutputColumns, printList } from '../output/output.ts';

const MAX_LISTED_NAMESPACES = 5;

interface ClustersFlags {
  selector?: string;
  output: OutputFormat;
}

interface CanIFlags extends ClustersFlags, RequestArguments {
  quiet?: boolean;
}

export const CLUSTER_COLUMNS: OutputColumns<ClusterEntry> = {
  NAME: ({ clusterName, stale }) => (stale ? `${clusterName} (stale)` : clusterName),
  VIA: ({ via, proxyRoute }) => (proxyRoute ? 'direct,proxy' : via),
  NAMESPACES: (entry) => formatScope(entry) + (entry.proxyRoute ? `; by proxy ${formatScope(entry.proxyRoute)}` : ''),
  ENDPOINT: ({ endpoint }) => endpoint,
  LABELS: ({ labels }) => formatLabels(labels),
};

export async function listClusters({ selector, output }: ClustersFlags): Promise<void> {
  const hub = await connectHub();
  const clusters = await hub.clusters({ labelSelector: selector });
  await printList(clusters, output, CLUSTER_COLUMNS, 'No clusters. If you expected some, run `fleetgate doctor`.');
}

export async function runCanI({ selector, output, quiet, ...requestArguments }: CanIFlags): Promise<void> {
  const resourceAttributes = resolveRequest(requestArguments);
  const hub = await connectHub();
  const clusters = await hub.clusters({ resourceAttributes, labelSelector: selector });
  if (quiet) {
    process.exitCode = clusters.length > 0 ? 0 : 1;
    return;
  }
  await printList(clusters, output, CLUSTER_COLUMNS, `No cluster lets you ${describeRequest(resourceAttributes)}.`);
}

function formatScope({ allNamespaces, namespaces }: Scope): string {
  return allNamespaces ? '*' : formatTruncatedList(namespaces, MAX_LISTED_NAMESPACES, ',');
}
