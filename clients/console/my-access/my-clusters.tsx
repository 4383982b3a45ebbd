import type { ClusterEntry } from '../../../shared/domain/reviews/response-schema.ts';
import { createGrantMethods } from '../../api/grants.ts';
import { createReviewMethods } from '../../api/reviews.ts';
import { useRoute } from '../routing/route.ts';
import { connection } from '../session/connection.ts';
import { EmptyState } from '../ui/empty-state.tsx';
import { SearchBox } from '../ui/filters.tsx';
import { formatLabelPairs, formatQuantity } from '../ui/format.ts';
import { createListing } from '../ui/listing.ts';
import { ListingTable } from '../ui/listing-table.tsx';
import { useLoad } from '../ui/load.ts';
import { LoadBoundary } from '../ui/load-boundary.tsx';
import { Card } from '../ui/page.tsx';
import { filterBySearch } from '../ui/search.ts';
import { buildClusterColumns } from './cluster-columns.tsx';

const hub = { ...createReviewMethods(connection), ...createGrantMethods(connection) };

const accessibleClusterListing = createListing(async (page) => {
  const { status, metadata } = await hub.review(page);
  return { items: status.clusters, metadata };
});

export function MyClusters() {
  const { q: search } = useRoute().query;
  const listing = accessibleClusterListing.useListing();
  const grantsState = useLoad(hub.myGrants, []);
  const { value: entries = [], isComplete } = listing;
  return (
    <Card
      title="My clusters"
      description={isComplete && entries.length > 0 && `You can reach ${formatQuantity(entries.length, 'cluster')}.`}
      actions={entries.length > 0 && <SearchBox label="Search my clusters" />}
    >
      <LoadBoundary state={grantsState}>
        {(grants) => (
          <ListingTable
            label="My clusters"
            listing={listing}
            rows={filterBySearch(entries, search, getSearchableValues)}
            columns={buildClusterColumns(grants)}
            getRowKey={({ clusterName }) => clusterName}
            emptyState={
              <EmptyState icon="compass" title="You cannot reach any cluster yet">
                A cluster is listed once you may list pods in it, or an admin has granted you access.
              </EmptyState>
            }
          />
        )}
      </LoadBoundary>
    </Card>
  );
}

function getSearchableValues({ clusterName, displayName, labels, namespaces, proxyRoute }: ClusterEntry) {
  return [clusterName, displayName, formatLabelPairs(labels), namespaces, proxyRoute?.namespaces];
}
