import { EmptyState } from '../ui/empty-state.tsx';
import { ListingTable } from '../ui/listing-table.tsx';
import { Card } from '../ui/page.tsx';
import { useGrantColumns } from './grant-columns.tsx';
import { GrantButton } from './grant-dialog.tsx';
import { grantListing } from './grant-listing.ts';

export function ClusterGrants({ clusterName }: { clusterName: string }) {
  const listing = grantListing.useListing();
  const columns = useGrantColumns(listing.reload);
  const clusterGrants = listing.value?.filter(({ spec }) => spec.cluster === clusterName);
  return (
    <Card title="Grants" actions={<GrantButton clusterName={clusterName} onGranted={listing.reload} />}>
      <ListingTable
        getRowKey={({ metadata }) => metadata.uid}
        label="Grants"
        listing={{ ...listing, value: clusterGrants }}
        rows={clusterGrants ?? []}
        columns={{ ...columns, Cluster: false }}
        emptyState={<EmptyState icon="ticket" title="Nobody has a grant on this cluster" />}
      />
    </Card>
  );
}
