import * as z from 'zod';
import { decodeContinueToken, encodeContinueToken, MAX_PAGE_BYTES } from '../../platform/http/paging.ts';
import type { Table } from '../../platform/table/table.ts';
import { getApplySet } from './apply-set.ts';
import { getQualifiedName, type Kind, type Resource, type Stored } from './kind.ts';
import { parseLabelSelector } from './label-selector.ts';
import type { Registry } from './registry.ts';
import { listResourcesWithSizes } from './repository.ts';
import type { List, ResourceResponse } from './results.ts';

const RESOURCES_PER_READ = 500;
/** The allowance for a resource's status in the size of a page. */
const STATUS_BYTES = 800;

export const listQuerySchema = z.object({
  limit: z.coerce
    .number<number>()
    .int()
    .min(0)
    .default(0)
    .describe('The most items in a page. A page also ends at the size that the gateway carries'),
  continue: z.string().optional().describe("The last page's metadata.continue"),
  labelSelector: z.string().optional().describe('A Kubernetes label selector'),
  namePrefix: z.string().max(512).optional().describe('Only names that start with this'),
  set: z.string().min(1).optional().describe('Only what was applied in this set'),
  view: z.literal('summary').optional().describe('"summary" leaves out annotations, certificates and keys'),
});

type ListQuery = z.output<typeof listQuerySchema>;

/** Returns one page of a kind's resources with their statuses, by name. */
export async function getResourcePage(
  { table, registry }: { table: Table; registry: Registry },
  kind: Kind,
  query: ListQuery,
): Promise<List<ResourceResponse>> {
  const { resources, continueToken } = await selectPage(table, kind, query);
  const items = await registry.buildResponses(kind, resources);
  return { items: query.view ? items.map(toSummary) : items, metadata: { continue: continueToken } };
}

async function selectPage(table: Table, kind: Kind, query: ListQuery) {
  const { limit, labelSelector, namePrefix, set, view } = query;
  const matchesLabels = parseLabelSelector(labelSelector);
  const isFiltered = labelSelector || set;
  // One resource beyond the limit shows whether there is another page.
  const readSize = limit && !isFiltered ? Math.min(limit + 1, RESOURCES_PER_READ) : RESOURCES_PER_READ;

  const resources: Stored[] = [];
  let lastName = decodeContinueToken(query.continue);
  let pageBytes = 0;
  for (;;) {
    const batch = await listResourcesWithSizes(table, kind, { after: lastName, prefix: namePrefix, limit: readSize });
    for (const { resource, size } of batch) {
      if (matchesLabels(resource.metadata.labels) && (!set || getApplySet(resource) === set)) {
        pageBytes += (view ? JSON.stringify(toSummary(resource)).length : size) + STATUS_BYTES;
        const isPageFull = resources.length > 0 && (resources.length === limit || pageBytes > MAX_PAGE_BYTES);
        if (isPageFull) return { resources, continueToken: encodeContinueToken(lastName) };
        resources.push(resource);
      }
      lastName = getQualifiedName(resource.metadata);
    }
    if (batch.length < readSize) return { resources };
  }
}

function toSummary<R extends Resource>({ metadata: { annotations, ...metadata }, ...resource }: R): R {
  const { caBundle, jwks, ...spec } = resource.spec as Record<string, unknown>;
  return { ...resource, metadata, spec } as R;
}
