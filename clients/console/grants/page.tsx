import type { GrantResponse } from '../../../shared/api/grants.ts';
import { TIERS } from '../../../shared/domain/grants/tiers.ts';
import { type RouteQuery, useRoute } from '../routing/route.ts';
import { EmptyState } from '../ui/empty-state.tsx';
import { SearchBox, SelectFilter } from '../ui/filters.tsx';
import { ListingTable } from '../ui/listing-table.tsx';
import { Page } from '../ui/page.tsx';
import { RefreshButton } from '../ui/refresh-button.tsx';
import { filterBySearch } from '../ui/search.ts';
import { GRANT_PHASE_TONES, useGrantColumns } from './grant-columns.tsx';
import { GrantButton } from './grant-dialog.tsx';
import { grantListing } from './grant-listing.ts';

export default function GrantsPage() {
  const { query } = useRoute();
  const listing = grantListing.useListing();
  const columns = useGrantColumns(listing.reload);

  return (
    <Page
      title="Grants"
      description="Access to managed clusters, through the hub's proxy."
      actions={
        <>
          <RefreshButton state={listing} />
          <GrantButton onGranted={listing.reload} />
        </>
      }
    >
      <div class="card">
        <div class="toolbar">
          <SearchBox label="Search grants" />
          <SelectFilter name="tier" label="Tier" placeholder="Any tier" options={TIERS} />
          <SelectFilter name="state" label="Status" placeholder="Any status" options={Object.keys(GRANT_PHASE_TONES)} />
        </div>
        <ListingTable
          getRowKey={({ metadata }) => metadata.uid}
          label="Grants"
          listing={listing}
          rows={filterGrants(listing.value ?? [], query)}
          columns={columns}
          emptyState={
            <EmptyState icon="ticket" title="No grants yet">
              A grant gives a person or a group one tier of access to a managed cluster, for as long as you choose.
            </EmptyState>
          }
        />
      </div>
    </Page>
  );
}

function filterGrants(grants: GrantResponse[], { q: search, tier, state }: RouteQuery): GrantResponse[] {
  const filteredGrants = grants.filter(
    ({ spec, status }) => (!tier || spec.tier === tier) && (!state || status.phase === state),
  );
  return filterBySearch(filteredGrants, search, getSearchableValues);
}

function getSearchableValues({ metadata, spec }: GrantResponse) {
  return [metadata.name, Object.values(spec.subject), spec.cluster, spec.namespace];
}
