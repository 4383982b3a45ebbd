import { type AUDIT_FIELDS, AUDIT_OUTCOMES } from '../../../shared/platform/audit/audit.ts';
import { useRoute } from '../routing/route.ts';
import { DownloadButton } from '../ui/download-button.tsx';
import { EmptyState } from '../ui/empty-state.tsx';
import { Field, Options } from '../ui/field.tsx';
import { formatQuantity } from '../ui/format.ts';
import { LoadBoundary } from '../ui/load-boundary.tsx';
import { ErrorNotice } from '../ui/notice.tsx';
import { Page } from '../ui/page.tsx';
import { QueryField, QueryForm } from '../ui/query-form.tsx';
import { Table } from '../ui/table.tsx';
import { useAuditTrail } from './audit-trail.ts';
import { RECORD_COLUMNS } from './record-columns.tsx';
import { formatRecordsAsCsv } from './records-csv.ts';

const TEXT_FILTER_LABELS: Record<Exclude<(typeof AUDIT_FIELDS)[number], 'outcome'>, string> = {
  principal: 'Principal',
  issuer: 'Issuer',
  action: 'Action',
  cluster: 'Cluster',
  store: 'Store',
  key: 'Key',
  requestId: 'Request id',
};

export default function AuditPage() {
  const { query } = useRoute();
  const { trailState, loadOlderAction } = useAuditTrail(query);
  const records = trailState.value?.records ?? [];
  return (
    <Page
      title="Audit trail"
      description="Every review, secret read, proxied request and change, newest first. Times are in UTC."
      actions={
        records.length > 0 && (
          <DownloadButton
            label={`Export ${formatQuantity(records.length, 'record')}`}
            fileName="fleetgate-audit.csv"
            getContents={() => formatRecordsAsCsv(records)}
          />
        )
      }
    >
      <div class="card">
        <QueryForm submitLabel="Search" onResubmit={trailState.reload}>
          <FilterFields />
        </QueryForm>
        <LoadBoundary state={trailState}>
          {({ continueToken }) => (
            <>
              <Table
                label="Audit trail"
                showAllRows
                rows={records}
                columns={RECORD_COLUMNS}
                emptyState={
                  <EmptyState
                    icon="list"
                    title={continueToken ? 'No match in the part searched so far' : 'No record matches'}
                  >
                    A filter must match its whole value.
                  </EmptyState>
                }
              />
              <ErrorNotice error={loadOlderAction.error} />
              {continueToken && (
                <footer>
                  The trail goes further back.
                  <button type="button" aria-busy={loadOlderAction.isRunning} onClick={loadOlderAction.runAction}>
                    Load older
                  </button>
                </footer>
              )}
            </>
          )}
        </LoadBoundary>
      </div>
    </Page>
  );
}

function FilterFields() {
  const { outcome } = useRoute().query;
  return (
    <>
      {Object.entries(TEXT_FILTER_LABELS).map(([name, label]) => (
        <QueryField key={name} label={label} name={name} placeholder="Any" />
      ))}
      <Field label="Outcome">
        <select name="outcome">
          <Options options={[{ value: '', label: 'Any' }, ...AUDIT_OUTCOMES]} defaultValue={outcome} />
        </select>
      </Field>
      <QueryField label="From" name="since" type="datetime-local" />
      <QueryField label="Until" name="until" type="datetime-local" />
    </>
  );
}
