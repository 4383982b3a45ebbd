import { describeRequest } from '../../../shared/domain/rbac/describe.ts';
import { type RequestArguments, resolveRequest } from '../../../shared/domain/rbac/resource-names.ts';
import { type AccessTableRow, CSV_OPTIONS, toAccessTableRows } from '../../../shared/domain/who-can/rows.ts';
import type { FleetResult, HubAccount } from '../../../shared/domain/who-can/schema.ts';
import { connectHub } from '../../login/hub-connection.ts';
import type { OutputFormat } from '../flags/flags.ts';
import { formatTruncatedList, truncateToSeconds } from '../output/format.ts';
import { type OutputColumns, printData, printLine, printList, printProgress } from '../output/output.ts';

const MAX_CLUSTER_NAMES_PER_WARNING = 5;

interface FleetFlags {
  selector?: string;
  cluster?: string;
  output: OutputFormat | 'csv';
}

interface WhoCanFlags extends FleetFlags, RequestArguments {
  issuer?: string;
}

interface SubjectAccessFlags extends FleetFlags {
  issuer: string;
  user: string;
  group?: string[];
}

export const ACCESS_COLUMNS: OutputColumns<AccessTableRow> = {
  CLUSTER: ({ clusterName, stale }) => (stale ? `${clusterName} (stale)` : clusterName),
  ISSUER: ({ issuer }) => issuer || '-',
  KIND: ({ kind }) => kind,
  NAME: ({ name }) => name,
  NAMESPACE: ({ namespace }) => namespace,
  BINDING: ({ bindingKind, binding, source }) => `${bindingKind}/${binding}${source ? ` (from ${source})` : ''}`,
  ROLE: ({ role, expiresAt }) => (expiresAt ? `${role} until ${truncateToSeconds(expiresAt)}` : role),
};

export async function printWhoCan(flags: WhoCanFlags): Promise<void> {
  const { selector: labelSelector, cluster: clusterName, issuer, output } = flags;
  const resourceAttributes = resolveRequest(flags);
  const hub = await connectHub();
  const result = await hub.whoCan({ resourceAttributes, labelSelector, clusterName, issuer });
  await printFleetResult(result, output, `No binding or grant lets anyone ${describeRequest(resourceAttributes)}.`);
}

export async function printSubjectAccess(flags: SubjectAccessFlags): Promise<void> {
  const { selector: labelSelector, cluster: clusterName, issuer, user, group: groups, output } = flags;
  const hub = await connectHub();
  const result = await hub.access({ issuer, user, groups, labelSelector, clusterName });
  await printFleetResult(result, output, `${issuer}:${user} has no binding or grant.`);

  // JSON and YAML output already contain the account. CSV has no column for it, so there it goes to standard error.
  for (const line of describeAccount(result.account)) {
    if (output === 'table') printLine(line);
    else if (output === 'csv') printProgress(line);
  }
  if (!groups) printProgress('What the person holds through groups is not shown; name each with --group.');
}

async function printFleetResult(
  result: FleetResult,
  format: FleetFlags['output'],
  emptyMessage: string,
): Promise<void> {
  if (format === 'csv') {
    const { stringify } = await import('csv-stringify/sync');
    process.stdout.write(stringify(toAccessTableRows(result.clusters), CSV_OPTIONS));
  } else if (format === 'table') {
    await printList(toAccessTableRows(result.clusters), format, ACCESS_COLUMNS, emptyMessage);
  } else {
    await printData(result, format);
  }
  printWarnings(result.warnings);
}

/** Prints each distinct message once, with the clusters that it applies to. */
function printWarnings(warnings: FleetResult['warnings']): void {
  for (const message of new Set(warnings.map((warning) => warning.message))) {
    const clusterNames = warnings
      .filter((warning) => warning.message === message)
      .map(({ clusterName }) => clusterName);
    printProgress(`Warning: ${formatTruncatedList(clusterNames, MAX_CLUSTER_NAMES_PER_WARNING)}: ${message}`);
  }
}

function describeAccount({ role, disabled, credentials }: HubAccount): string[] {
  const lines: string[] = [];
  if (role !== 'none') lines.push(`Is an ${role} of the hub.`);
  if (disabled) {
    lines.push(`Is disabled at the hub since ${disabled.disabledAt}. Bindings still work in the clusters themselves.`);
  }
  for (const { id, expiresAt } of credentials) lines.push(`Has the hub credential ${id}, until ${expiresAt}.`);
  return lines;
}
