import type { List } from '../../shared/domain/resources/results.ts';

type Page = Pick<List<unknown>, 'metadata'>;

/** Yields each page of a list, until one has no `continue` token. */
export async function* iteratePages<P extends Page>(fetchPage: (token?: string) => Promise<P>): AsyncGenerator<P> {
  let token: string | undefined;
  do {
    const page = await fetchPage(token);
    yield page;
    token = page.metadata.continue;
  } while (token);
}

/** Returns every page, or throws. It never returns only some of them. */
export async function fetchAllPages<P extends Page>(fetchPage: (token?: string) => Promise<P>): Promise<P[]> {
  const pages: P[] = [];
  for await (const page of iteratePages(fetchPage)) pages.push(page);
  return pages;
}

export async function fetchAllItems<T>(fetchPage: (token?: string) => Promise<List<T>>): Promise<T[]> {
  return (await fetchAllPages(fetchPage)).flatMap((page) => page.items);
}
