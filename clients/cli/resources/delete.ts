import type { ClusterDeletion } from '../../../shared/api/resources.ts';
import type { Kind } from '../../../shared/domain/resources/kind.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import type { Client } from '../../api/index.ts';
import { connectHub } from '../../login/hub-connection.ts';
import type { OutputFormat } from '../flags/flags.ts';
import { printData, printLines } from '../output/output.ts';
import { formatResourceReference, parseResourceSelection, splitQualifiedName } from './kind-names.ts';

interface DeleteFlags {
  namespace?: string;
  output: OutputFormat;
}

export async function deleteResources(
  kindArgument: string,
  nameArguments: string[],
  flags: DeleteFlags,
): Promise<void> {
  const { kind, qualifiedNames } = parseResourceSelection(kindArgument, nameArguments, flags.namespace);
  if (qualifiedNames.length === 0) throw new FleetgateError('Invalid', `name the ${kind.kind} to delete`);
  const hub = await connectHub();
  for (const qualifiedName of qualifiedNames) {
    if (flags.output === 'table') await deleteResourceWithReport(hub, kind, qualifiedName, 'deleted');
    else await printData(await deleteResource(hub, kind, qualifiedName), flags.output);
  }
}

export async function deleteResourceWithReport(
  hub: Client,
  kind: Kind,
  qualifiedName: string,
  action: 'deleted' | 'pruned',
): Promise<void> {
  const result = await deleteResource(hub, kind, qualifiedName);
  const details = kind.kind === 'Cluster' ? describeClusterDeletion(result) : [];
  printLines([`${formatResourceReference(result)} ${action}`, ...details.map((line) => `  ${line}`)]);
}

/** For a kind other than Cluster, the result has only `kind` and `name`. */
function deleteResource(hub: Client, kind: Kind, qualifiedName: string) {
  const { name, namespace } = splitQualifiedName(kind, qualifiedName);
  return hub.delete<ClusterDeletion>(kind.plural, name, namespace);
}

function describeClusterDeletion(deletion: ClusterDeletion): string[] {
  const { grants, credentials, cleanup, remainingTrust, uninstall } = deletion;
  const lines: string[] = [];
  if (grants + credentials > 0) lines.push(`Deleted with it: ${grants} grant(s) and ${credentials} credential(s).`);
  if (cleanup) lines.push(`Clean-up ${cleanup.outcome}: ${cleanup.message}`);
  if (remainingTrust.length > 0) lines.push('Trust in the cluster that remains, until you change or delete these:');
  for (const reference of remainingTrust) lines.push(`  ${formatResourceReference(reference)} ${reference.reason}`);
  lines.push(`To remove the bootstrap, if the cluster has it: ${uninstall}`);
  return lines;
}
