/**
 * The current page and its filters are stored in the URL's fragment. A link therefore reproduces the view, and the
 * browser sends none of it to a server that could log it.
 */
import { useEffect, useState } from 'preact/hooks';

export type RouteQuery = Partial<Record<string, string>>;

interface Route {
  path: string;
  query: RouteQuery;
}

/** Returns the fragment, including `#`. Parameters of `query` that are empty or undefined are omitted. */
export function buildLink(path: string, query: RouteQuery = {}): string {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value) parameters.append(name, value);
  }
  return parameters.size > 0 ? `#${path}?${parameters}` : `#${path}`;
}

export function getCurrentRoute(): Route {
  const { path, search } = /^#(?<path>[^?]*)(?<search>.*)$/.exec(location.hash)?.groups ?? {};
  return { path: path || '/', query: Object.fromEntries(new URLSearchParams(search)) };
}

/** Returns the current route, and renders the component again whenever the route changes. */
export function useRoute(): Route {
  const [, setHash] = useState(location.hash);
  useEffect(() => {
    const updateHash = () => setHash(location.hash);
    // The fragment can change between the render and this effect.
    updateHash();
    addEventListener('hashchange', updateHash);
    return () => removeEventListener('hashchange', updateHash);
  }, []);
  return getCurrentRoute();
}

export function navigateTo(link: string): void {
  location.hash = link;
}

/** Replaces the current history entry, so that Back leaves the page instead of undoing each keystroke in a filter. */
export function updateQuery(changes: RouteQuery): void {
  const { path, query } = getCurrentRoute();
  history.replaceState(null, '', buildLink(path, { ...query, ...changes }));
  dispatchEvent(new Event('hashchange'));
}
