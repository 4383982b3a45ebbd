import pMap from 'p-map';
import { KINDS } from '../../../shared/domain/catalog/kinds.ts';
import { diffResources } from '../../../shared/domain/resources/diff.ts';
import { getQualifiedName, type Kind, type Resource } from '../../../shared/domain/resources/kind.ts';
import { hasCode } from '../../../shared/platform/errors/fleetgate-error.ts';
import type { Client } from '../../api/index.ts';
import { printLines, printProgress } from '../output/output.ts';
import { deleteResourceWithReport } from './delete.ts';
import { formatResourceReference } from './kind-names.ts';
import { getResourceId } from './read-manifests.ts';

const DELETE_CONCURRENCY = 8;

interface ResourceGroup {
  kind: Kind;
  resources: Resource[];
}

interface PruneFlags {
  dryRun?: boolean;
  pruneClusters?: boolean;
}

/**
 * Returns the members of `set` that are not among `manifests`, grouped by kind.
 * The groups are in deletion order: each kind precedes the kinds that it refers to.
 */
export function findPruneCandidates(hub: Client, set: string, manifests: Resource[]): Promise<ResourceGroup[]> {
  const retainedIds = new Set(manifests.map(getResourceId));
  return Promise.all(
    KINDS.toReversed().map(async (kind) => {
      const members = await hub.list(kind.plural, { set, view: 'summary' });
      return { kind, resources: members.filter((member) => !retainedIds.has(getResourceId(member))) };
    }),
  );
}

export async function pruneResources(hub: Client, groups: ResourceGroup[], flags: PruneFlags): Promise<void> {
  for (const { kind, resources } of groups) {
    await pMap(resources, (resource) => pruneResource(hub, kind, resource, flags), { concurrency: DELETE_CONCURRENCY });
  }
}

async function pruneResource(hub: Client, kind: Kind, resource: Resource, flags: PruneFlags): Promise<void> {
  const name = getQualifiedName(resource.metadata);
  const reference = formatResourceReference({ kind: kind.kind, name });
  if (kind.kind === 'Cluster' && !flags.pruneClusters) {
    printProgress(`Warning: ${reference} has left the set but is kept; add --prune-clusters to delete it`);
  } else if (flags.dryRun) {
    printLines([`${reference} pruned (dry run)`, ...diffResources(resource, undefined)]);
  } else {
    await deleteResourceWithReport(hub, kind, name, 'pruned').catch((error) => {
      if (!hasCode(error, 'NotFound')) throw error;
    });
  }
}
