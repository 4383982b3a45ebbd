import type { ClusterResponse } from '../../../shared/api/clusters.ts';
import { parseLabelSelector } from '../../../shared/domain/resources/label-selector.ts';
import { clusterListing } from '../fleet/cluster-listing.ts';
import { buildLink, type RouteQuery, updateQuery, useRoute } from '../routing/route.ts';
import { useIsAdmin } from '../session/identity.ts';
import { Chips } from '../ui/badge.tsx';
import { DialogButton } from '../ui/dialog.tsx';
import { EmptyState } from '../ui/empty-state.tsx';
import { SearchBox, SelectFilter, TextFilter } from '../ui/filters.tsx';
import { formatLabelPairs } from '../ui/format.ts';
import { ListingTable } from '../ui/listing-table.tsx';
import { ErrorNotice } from '../ui/notice.tsx';
import { Page } from '../ui/page.tsx';
import { RefreshButton } from '../ui/refresh-button.tsx';
import { RelativeTime } from '../ui/relative-time.tsx';
import { filterBySearch } from '../ui/search.ts';
import { toSentenceCase } from '../ui/sentence-case.ts';
import { CaptionedCell, type TableColumns } from '../ui/table.tsx';
import { HealthSummary, isInState } from './health-summary.tsx';
import { MODE_OPTIONS } from './mode-options.ts';
import { PhaseBadge } from './phase-badge.tsx';
import { usePrefixSearch } from './prefix-search.ts';
import { RegisterDialog } from './register-dialog.tsx';

export function FleetPage() {
  const { query } = useRoute();
  const isAdmin = useIsAdmin();
  const listing = clusterListing.useListing();
  const prefixMatches = usePrefixSearch(listing, query.q);
  const { rows, selectorError } = filterClusters([...(listing.value ?? []), ...prefixMatches], query);

  return (
    <Page
      title="Clusters"
      description="Every cluster that this hub knows, and how its last pass went."
      actions={
        <>
          <RefreshButton state={listing} />
          {isAdmin && (
            <DialogButton label="Register cluster" variant="primary" icon="plus">
              {(closeDialog) => <RegisterDialog onClose={closeDialog} />}
            </DialogButton>
          )}
        </>
      }
    >
      <HealthSummary clusters={listing.isComplete ? listing.value : undefined} selectedState={query.state ?? ''} />
      <div class="card">
        <div class="toolbar">
          <SearchBox label="Search clusters" />
          <TextFilter name="labels" label="Label selector" placeholder="Labels, such as env=prod" />
          <SelectFilter
            name="mode"
            label="Mode"
            placeholder="Any mode"
            options={MODE_OPTIONS.map(({ mode }) => mode)}
          />
        </div>
        {selectorError ? (
          <ErrorNotice error={selectorError} />
        ) : (
          <ListingTable
            getRowKey={({ metadata }) => metadata.uid}
            label="Clusters"
            listing={listing}
            rows={rows}
            columns={buildColumns(query.labels)}
            emptyState={<NoClusters />}
          />
        )}
      </div>
    </Page>
  );
}

/** Returns `selectorError` and no rows if the parameter `labels` is not a valid label selector. */
function filterClusters(clusters: ClusterResponse[], { q: search, labels, mode, state = '' }: RouteQuery) {
  try {
    const matchesSelector = parseLabelSelector(labels);
    const filteredClusters = clusters.filter(
      (cluster) =>
        isInState(cluster, state) && (!mode || cluster.spec.mode === mode) && matchesSelector(cluster.metadata.labels),
    );
    return { rows: filterBySearch(filteredClusters, search, getSearchableValues) };
  } catch (selectorError) {
    return { rows: [], selectorError };
  }
}

function getSearchableValues({ metadata, spec, status }: ClusterResponse) {
  return [
    metadata.name,
    spec.displayName,
    spec.server,
    formatLabelPairs(metadata.labels),
    status.kubernetesVersion,
    status.message,
  ];
}

function buildColumns(labelSelector: string | undefined): TableColumns<ClusterResponse> {
  function addLabelToSelector(labelPair: string) {
    const canAppend = labelSelector && labelSelector !== labelPair;
    updateQuery({ labels: canAppend ? `${labelSelector},${labelPair}` : labelPair });
  }

  return {
    Cluster: ({ metadata, spec }) => (
      <CaptionedCell caption={spec.displayName}>
        <a href={buildLink(`/clusters/${metadata.name}`)}>{metadata.name}</a>
      </CaptionedCell>
    ),
    Status: ({ status }) => (
      <CaptionedCell caption={status.message && toSentenceCase(status.message)}>
        <PhaseBadge status={status} />
      </CaptionedCell>
    ),
    Mode: ({ spec }) => spec.mode,
    Version: ({ status }) => status.kubernetesVersion,
    'Last pass': ({ status }) => status.lastScanAt && <RelativeTime time={status.lastScanAt} />,
    Labels: ({ metadata }) => (
      <Chips values={formatLabelPairs(metadata.labels)} maxVisible={3} onSelect={addLabelToSelector} />
    ),
  };
}

function NoClusters() {
  return (
    <EmptyState icon="servers" title="No clusters yet">
      Register one here, or with <code>fleetgate cluster add</code>.
    </EmptyState>
  );
}
