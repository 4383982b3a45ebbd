import { groupBy } from '../../platform/collections/collections.ts';
import type { Reader } from '../../platform/table/reader.ts';
import { type IssuerEntry, listIssuerEntries, listStoreEntries, type StoreEntry } from './server-entries.ts';
import { getIssuerEntries, getStoreEntries } from './server-repository.ts';
import type { FederationServer } from './server-schema.ts';

/** Returns, for each name in order, the entries that have it. Several entries for one name are a conflict. */
export type FindEntries<Entry> = (names: string[]) => Promise<Entry[][]>;

export interface EntryLookup {
  pendingServerNames: ReadonlySet<string>;
  findIssuers: FindEntries<IssuerEntry>;
  findStores: FindEntries<StoreEntry>;
}

/**
 * Finds issuers and stores by name, as they will be once `pendingServers` have replaced the stored servers of the same
 * names. It reads each name at most once.
 */
export function createEntryLookup(reader: Reader, pendingServers: readonly FederationServer[] = []): EntryLookup {
  const pendingServerNames = new Set(pendingServers.map(({ metadata }) => metadata.name));

  function createFinder<Entry extends IssuerEntry | StoreEntry>(
    pendingEntries: Entry[],
    getStoredEntries: (reader: Reader, names: string[]) => Promise<(Entry | undefined)[]>,
  ): FindEntries<Entry> {
    const pendingEntriesByName = groupBy(pendingEntries, ({ name }) => name);
    const storedEntryByName = new Map<string, Promise<Entry | undefined>>();

    function loadStoredEntries(names: string[]): void {
      const unreadNames = [...new Set(names)].filter((name) => !storedEntryByName.has(name));
      const batch = getStoredEntries(reader, unreadNames);
      for (const [index, name] of unreadNames.entries()) {
        const storedEntry = batch.then((entries) => entries[index]);
        storedEntryByName.set(name, storedEntry);
      }
    }

    async function listEntries(name: string): Promise<Entry[]> {
      const storedEntry = await storedEntryByName.get(name);
      const retainedEntries = storedEntry && !pendingServerNames.has(storedEntry.server) ? [storedEntry] : [];
      return [...retainedEntries, ...(pendingEntriesByName.get(name) ?? [])];
    }

    return (names) => {
      loadStoredEntries(names);
      return Promise.all(names.map(listEntries));
    };
  }

  return {
    pendingServerNames,
    findIssuers: createFinder(pendingServers.flatMap(listIssuerEntries), getIssuerEntries),
    findStores: createFinder(pendingServers.flatMap(listStoreEntries), getStoreEntries),
  };
}
