/** In a list of namespaces, this value means the whole cluster. It is not a valid name for a namespace. */
export const CLUSTER_WIDE = '*';

const MAX_NAMESPACES = 10_000;

/** The part of one cluster in which a request is allowed. */
export interface Scope {
  allNamespaces: boolean;
  namespaces: string[];
  namespacesTruncated?: true;
}

/**
 * Computes the scope from the namespaces in which matching rules are bound. Without `requestedNamespace`, it covers all
 * of them. Returns undefined if the request is denied.
 */
export function computeScope(
  boundNamespaces: ReadonlySet<string>,
  requestedNamespace: string | undefined,
): Scope | undefined {
  if (boundNamespaces.has(CLUSTER_WIDE)) return { allNamespaces: true, namespaces: [] };
  if (requestedNamespace) {
    if (!boundNamespaces.has(requestedNamespace)) return undefined;
    return { allNamespaces: false, namespaces: [requestedNamespace] };
  }
  if (boundNamespaces.size === 0) return undefined;
  const scope: Scope = { allNamespaces: false, namespaces: [...boundNamespaces].sort().slice(0, MAX_NAMESPACES) };
  if (boundNamespaces.size > MAX_NAMESPACES) scope.namespacesTruncated = true;
  return scope;
}
