import { KINDS } from '../../../shared/domain/catalog/kinds.ts';
import type { Kind } from '../../../shared/domain/resources/kind.ts';
import type { ResourceResponse } from '../../../shared/domain/resources/results.ts';
import type { Client } from '../../api/index.ts';
import { connectHub } from '../../login/hub-connection.ts';
import type { OutputFormat } from '../flags/flags.ts';
import { printData, printProgress, printTable } from '../output/output.ts';
import { buildResourceColumns } from './columns.ts';
import { parseResourceSelection, type ResourceSelection, splitQualifiedName } from './kind-names.ts';

interface GetFlags {
  namespace?: string;
  selector?: string;
  set?: string;
  output: OutputFormat;
}

export async function printResources(kindArgument: string, nameArguments: string[], flags: GetFlags): Promise<void> {
  const isAllKinds = kindArgument === 'all' && nameArguments.length === 0;
  const selection = isAllKinds ? undefined : parseResourceSelection(kindArgument, nameArguments, flags.namespace);
  const hub = await connectHub();
  const resourcesByKind = selection
    ? [await fetchSelection(hub, selection, flags)]
    : await Promise.all(KINDS.map((kind) => listResources(hub, kind, flags)));
  const items = resourcesByKind.flat();

  if (flags.output !== 'table') {
    const isSingleResource = selection?.qualifiedNames.length === 1;
    await printData(isSingleResource ? items[0] : { apiVersion: 'v1', kind: 'List', items }, flags.output);
  } else if (items.length === 0) {
    printProgress(`No ${selection?.kind.plural ?? 'resources'}.`);
  } else {
    printResourceTables(resourcesByKind, { includeKind: isAllKinds });
  }
}

function fetchSelection(
  hub: Client,
  { kind, qualifiedNames }: ResourceSelection,
  flags: GetFlags,
): Promise<ResourceResponse[]> {
  if (qualifiedNames.length === 0) return listResources(hub, kind, flags);
  return Promise.all(
    qualifiedNames.map((qualifiedName) => {
      const { name, namespace } = splitQualifiedName(kind, qualifiedName);
      return hub.get(kind.plural, name, namespace);
    }),
  );
}

function listResources(
  hub: Client,
  kind: Kind,
  { namespace, selector, set, output }: GetFlags,
): Promise<ResourceResponse[]> {
  return hub.list(kind.plural, {
    labelSelector: selector,
    set,
    namePrefix: namespace && `${namespace}/`,
    view: output === 'table' ? 'summary' : undefined,
  });
}

/** Prints one table for each kind that has resources, with a blank line between tables. */
function printResourceTables(resourcesByKind: ResourceResponse[][], options: { includeKind: boolean }): void {
  const tables = resourcesByKind.filter((resources) => resources.length > 0);
  for (const [index, resources] of tables.entries()) {
    if (index > 0) console.log();
    const { kind } = resources[0] as ResourceResponse;
    printTable(resources, buildResourceColumns(kind, options));
  }
}
