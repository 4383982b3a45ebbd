import type { ClusterResponse } from '../../../shared/api/clusters.ts';
import { createResourceMethods } from '../../api/resources.ts';
import { connection } from '../session/connection.ts';
import type { ListingState } from '../ui/listing.ts';
import { useLoad } from '../ui/load.ts';

const hub = createResourceMethods(connection);

const NAME_PREFIX_PATTERN = /^[a-z0-9][a-z0-9-]{0,62}$/;
const MAX_PREFIX_MATCHES = 50;

/**
 * While `listing` is incomplete, queries the hub for the clusters whose name starts with `search`. Returns those that
 * `listing` does not have yet.
 */
export function usePrefixSearch(listing: ListingState<ClusterResponse>, search = ''): ClusterResponse[] {
  const namePrefix = !listing.isComplete && NAME_PREFIX_PATTERN.test(search) ? search : undefined;
  const { value: matches = [] } = useLoad(async () => {
    if (!namePrefix) return [];
    const page = await hub.listPage('clusters', { namePrefix, limit: MAX_PREFIX_MATCHES, view: 'summary' });
    return page.items;
  }, [namePrefix]);

  // The pages of `listing` arrive in order of name.
  const lastLoadedName = listing.value?.at(-1)?.metadata.name ?? '';
  return matches.filter(({ metadata }) => metadata.name > lastLoadedName);
}
