import type { AuditRecord } from '../../../shared/platform/audit/schema.ts';
import { buildLink } from '../routing/route.ts';
import { Badge } from '../ui/badge.tsx';
import { DescriptionList } from '../ui/description-list.tsx';
import { DialogButton, ResultDialog } from '../ui/dialog.tsx';
import { CaptionedCell, type TableColumns } from '../ui/table.tsx';

const OUTCOME_TONES = { allowed: 'success', denied: 'danger', error: 'warning' } as const;

export const RECORD_COLUMNS: TableColumns<AuditRecord> = {
  Time: renderTime,
  Principal: ({ principal, issuer }) =>
    principal && (
      <CaptionedCell caption={issuer}>
        <a href={buildLink('/audit', { issuer, principal })}>{principal}</a>
      </CaptionedCell>
    ),
  Action: ({ action }) => <code>{action}</code>,
  Target: renderTarget,
  Outcome: ({ outcome, reason }) => (
    <CaptionedCell caption={reason}>
      <Badge tone={OUTCOME_TONES[outcome]}>{outcome}</Badge>
    </CaptionedCell>
  ),
  Actions: (record) => <DetailsButton record={record} />,
};

/** `time` is in UTC, in the form `2026-01-31T23:59:59.999Z`. */
function renderTime({ time }: AuditRecord) {
  const date = time.slice(0, 10);
  const timeOfDay = time.slice(11, 19);
  return (
    <time dateTime={time}>
      <span class="muted">{date}</span> {timeOfDay}
    </time>
  );
}

function renderTarget({ cluster, store, key, reference }: AuditRecord) {
  if (store && key) return <CaptionedCell caption={`Store ${store}`}>{key}</CaptionedCell>;
  if (cluster && reference) return <CaptionedCell caption={`Cluster ${cluster}`}>{reference}</CaptionedCell>;
  return store ?? reference ?? cluster;
}

function DetailsButton({ record }: { record: AuditRecord }) {
  const { detail = {}, ...fields } = record;
  const detailEntries = Object.entries(detail).map(([name, value]) => [`detail.${name}`, String(value)]);
  return (
    <DialogButton label="Details" targetName={`of ${record.action} at ${record.time}`} variant="link">
      {(closeDialog) => (
        <ResultDialog title="Audit record" wide onClose={closeDialog}>
          <DescriptionList entries={{ ...fields, ...Object.fromEntries(detailEntries) }} />
        </ResultDialog>
      )}
    </DialogButton>
  );
}
