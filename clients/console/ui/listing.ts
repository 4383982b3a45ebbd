import { useState } from 'preact/hooks';
import type { List } from '../../../shared/domain/resources/results.ts';
import { iteratePages } from '../../api/paging.ts';
import { type LoadState, useLoad } from './load.ts';

const FIRST_PAGE_SIZE = 100;
const SUBSEQUENT_PAGE_SIZE = 2000;

/** While `isComplete` is false, `value` holds only the pages that have loaded. */
export type ListingState<T> = LoadState<T[]> & { isComplete: boolean };

/**
 * Creates a hook that loads every page of a list. The first page is small, so that it is shown quickly. The last
 * complete list is cached, and a component that mounts later shows it while the list loads again.
 */
export function createListing<T>(fetchPage: (page: { limit: number; continue?: string }) => Promise<List<T>>) {
  let cachedItems: T[] | undefined;

  function useListing(): ListingState<T> {
    const [partialItems, setPartialItems] = useState<T[]>();
    const state = useLoad(async (signal) => {
      const pages = iteratePages((continueToken) =>
        fetchPage({ limit: continueToken ? SUBSEQUENT_PAGE_SIZE : FIRST_PAGE_SIZE, continue: continueToken }),
      );
      let items: T[] = [];
      for await (const page of pages) {
        signal.throwIfAborted();
        items = items.concat(page.items);
        setPartialItems(items);
      }
      cachedItems = items;
      return items;
    }, []);
    const allItems = state.value ?? cachedItems;
    return { ...state, value: allItems ?? partialItems, isComplete: allItems !== undefined };
  }

  return {
    useListing,
    /** Call this after a change that makes the cached list wrong. */
    clearCache(): void {
      cachedItems = undefined;
    },
  };
}
