import type { ClusterResponse } from '../../../shared/api/clusters.ts';
import { getCapabilities } from '../../../shared/domain/clusters/modes.ts';
import { createClusterMethods } from '../../api/clusters.ts';
import { useRoute } from '../routing/route.ts';
import { connection } from '../session/connection.ts';
import { Badge, type Tone } from '../ui/badge.tsx';
import { EmptyState, NoMatches } from '../ui/empty-state.tsx';
import { SearchBox } from '../ui/filters.tsx';
import { useLoad } from '../ui/load.ts';
import { LoadBoundary } from '../ui/load-boundary.tsx';
import { Card } from '../ui/page.tsx';
import { filterBySearch } from '../ui/search.ts';
import { Table } from '../ui/table.tsx';

const hub = createClusterMethods(connection);

const POD_SECURITY_TONES = new Map<string, Tone>([
  ['restricted', 'success'],
  ['baseline', 'info'],
  ['privileged', 'warning'],
]);

export function ClusterNamespaces({ cluster }: { cluster: ClusterResponse }) {
  const { metadata, spec, status } = cluster;
  const { q: search } = useRoute().query;
  // `lastScanAt` is an input so that the namespaces reload after each sync run.
  const namespacesState = useLoad(() => hub.namespaces(metadata.name), [metadata.name, status.lastScanAt]);
  const hasNamespaces = Boolean(namespacesState.value?.length);
  const noNamespaces = (
    <EmptyState icon="list" title="No namespaces are known">
      {getCapabilities(spec).pushesSnapshots
        ? 'A snapshot holds only roles and bindings.'
        : 'They appear after the first pass.'}
    </EmptyState>
  );
  return (
    <Card title="Namespaces" actions={hasNamespaces && <SearchBox label="Search namespaces" />}>
      <LoadBoundary state={namespacesState}>
        {(namespaces) => (
          <Table
            label="Namespaces"
            rows={filterBySearch(namespaces, search, ({ name, podSecurity }) => [name, podSecurity])}
            emptyState={hasNamespaces ? <NoMatches /> : noNamespaces}
            columns={{
              Namespace: ({ name }) => name,
              'Pod Security': ({ podSecurity = 'not enforced' }) => (
                <Badge tone={POD_SECURITY_TONES.get(podSecurity)}>{podSecurity}</Badge>
              ),
            }}
          />
        )}
      </LoadBoundary>
    </Card>
  );
}
