import { type AccessTableRow, CSV_OPTIONS, toAccessTableRows } from '../../../shared/domain/who-can/rows.ts';
import type { FleetResult } from '../../../shared/domain/who-can/schema.ts';
import { StaleBadge } from '../fleet/stale-badge.tsx';
import { buildLink, type RouteQuery, useRoute } from '../routing/route.ts';
import { Expiry, NamespaceScope } from '../ui/access-limits.tsx';
import { Badge } from '../ui/badge.tsx';
import { toCsv } from '../ui/csv.ts';
import { DownloadButton } from '../ui/download-button.tsx';
import { EmptyState, NoMatches } from '../ui/empty-state.tsx';
import { SearchBox, SelectFilter } from '../ui/filters.tsx';
import { formatQuantity } from '../ui/format.ts';
import { Card } from '../ui/page.tsx';
import { filterBySearch } from '../ui/search.ts';
import { CaptionedCell, Table, type TableColumns } from '../ui/table.tsx';
import { ClusterWarnings } from './cluster-warnings.tsx';

const SUBJECT_KINDS = ['User', 'Group', 'ServiceAccount'];

const COLUMNS: TableColumns<AccessTableRow> = {
  Who: (row) => (
    <CaptionedCell caption={`${getSubjectKind(row)} of ${row.issuer || 'the cluster'}`}>
      <b>{row.name}</b>
    </CaptionedCell>
  ),
  Cluster: ({ clusterName, stale }) => (
    <>
      <a href={buildLink(`/clusters/${clusterName}`)}>{clusterName}</a> {stale && <StaleBadge />}
    </>
  ),
  Namespace: ({ namespace }) => <NamespaceScope namespace={namespace} />,
  Role: ({ role, bindingKind, binding, source }) => (
    <CaptionedCell caption={`${bindingKind} ${binding}${source ? `, from ${source}` : ''}`}>{role}</CaptionedCell>
  ),
  Route: ({ via, expiresAt }) => (
    <CaptionedCell
      caption={
        expiresAt && (
          <>
            expires <Expiry expiresAt={expiresAt} />
          </>
        )
      }
    >
      <Badge tone={via === 'proxy' ? 'info' : 'neutral'}>{via}</Badge>
    </CaptionedCell>
  ),
};

export function WhoCanResults({ requestDescription, result }: { requestDescription: string; result: FleetResult }) {
  const { query } = useRoute();
  const allRows = toAccessTableRows(result.clusters);
  const rows = filterRows(allRows, query);
  const clusterCount = new Set(rows.map(({ clusterName }) => clusterName)).size;
  const formatCsv = () => toCsv(rows, CSV_OPTIONS.columns);
  const formatJson = () =>
    JSON.stringify({ request: requestDescription, items: rows, warnings: result.warnings }, null, 2);

  return (
    <Card
      title={`Who can ${requestDescription}`}
      description={`${formatQuantity(rows.length, 'result')} in ${formatQuantity(clusterCount, 'cluster')}`}
      actions={
        rows.length > 0 && (
          <>
            <DownloadButton label="Export CSV" fileName="who-can.csv" getContents={formatCsv} />
            <DownloadButton label="Export JSON" fileName="who-can.json" getContents={formatJson} />
          </>
        )
      }
    >
      {result.warnings.length > 0 && <ClusterWarnings warnings={result.warnings} />}
      <div class="toolbar">
        <SearchBox label="Search results" />
        <SelectFilter name="kind" label="Kind" placeholder="Any kind" options={SUBJECT_KINDS} />
        <SelectFilter name="via" label="Route" placeholder="Any route" options={['direct', 'proxy']} />
      </div>
      <Table
        label="Results"
        rows={rows}
        columns={COLUMNS}
        emptyState={
          allRows.length > 0 ? <NoMatches /> : <EmptyState icon="lock" title="No binding or grant allows it" />
        }
      />
    </Card>
  );
}

function filterRows(rows: AccessTableRow[], { q: search, kind, via }: RouteQuery): AccessTableRow[] {
  const filteredRows = rows.filter((row) => (!kind || getSubjectKind(row) === kind) && (!via || row.via === via));
  return filterBySearch(filteredRows, search, getSearchableValues);
}

function getSearchableValues({ clusterName, issuer, name, namespace, binding, role }: AccessTableRow) {
  return [clusterName, issuer, name, namespace, binding, role];
}

/** A row has the kind `User` for a ServiceAccount too, which only its username distinguishes. */
function getSubjectKind({ kind, name }: AccessTableRow): string {
  return kind === 'User' && name.startsWith('system:serviceaccount:') ? 'ServiceAccount' : kind;
}
