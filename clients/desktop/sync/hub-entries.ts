import { buildContextNames, CONTEXT_PREFIX } from '../../../shared/domain/reviews/context-names.ts';
import { type Kubeconfig, mapEntryKinds, type YamlMapping } from '../kubeconfig/kubeconfig.ts';
import type { DesiredEntries } from '../kubeconfig/merge.ts';
import { getOwner } from '../kubeconfig/ownership.ts';
import { buildDirectCredential, buildHubCredential, type TokenCommandSettings } from './credentials.ts';
import type { ReachableCluster, ReachableRoute } from './reachable-clusters.ts';

export const PLACEHOLDER_PREFIX = 'no-clusters.';

export interface HubEntries extends DesiredEntries {
  /** The names of the clusters that have no endpoint, and therefore no context. */
  readonly clustersWithoutEndpoint: string[];
  /** The names of the `user` entries for which no credential could be built. */
  readonly usersWithoutCredential: string[];
}

interface RouteContext {
  readonly contextName: string;
  /** The name of the context's `cluster` and `user` entries. */
  readonly routeName: string;
  readonly route: ReachableRoute;
  readonly credential: YamlMapping | undefined;
}

/**
 * Builds a context for each route. The `cluster` and `user` entries are named after the route, not after the context.
 * So when a context changes its route, neither the hub's token nor a custom credential is paired with the other server.
 */
export function buildHubEntries(
  clusters: readonly ReachableCluster[],
  settings: TokenCommandSettings,
  prefix?: string,
): HubEntries {
  const entries = mapEntryKinds(() => new Map<string, YamlMapping>());
  const namespaces = new Map<string, string[]>();
  const clustersWithoutEndpoint: string[] = [];
  const usersWithoutCredential: string[] = [];
  const hubCredential = buildHubCredential(settings);

  function addContext({ contextName, routeName, route, credential }: RouteContext): void {
    const { endpoint, certificateAuthorityData } = route;
    entries.cluster.set(routeName, { server: endpoint, 'certificate-authority-data': certificateAuthorityData });
    entries.user.set(routeName, credential ?? {});
    entries.context.set(contextName, { cluster: routeName, user: routeName });
    namespaces.set(contextName, route.namespaces);
    if (!credential) usersWithoutCredential.push(routeName);
  }

  for (const cluster of clusters) {
    const { main, proxy } = buildContextNames(cluster.clusterName, prefix);
    if (!cluster.endpoint) {
      clustersWithoutEndpoint.push(cluster.clusterName);
    } else if (cluster.via === 'proxy') {
      addContext({ contextName: main, routeName: proxy, route: cluster, credential: hubCredential });
    } else {
      const credential = buildDirectCredential(settings, cluster.login);
      addContext({ contextName: main, routeName: main, route: cluster, credential });
    }
    if (cluster.proxyRoute) {
      addContext({ contextName: proxy, routeName: proxy, route: cluster.proxyRoute, credential: hubCredential });
    }
  }
  return { entries, namespaces, clustersWithoutEndpoint, usersWithoutCredential };
}

/**
 * Whether removing all the contexts of `hubUrl` would leave `files` without a usable current context.
 * kubernetes-mcp-server permanently stops watching such a file. Selecting one of the user's other contexts instead
 * would send their next command to a cluster that they did not choose.
 */
export function isPlaceholderRequired(files: readonly Kubeconfig[], hubUrl: string): boolean {
  const contexts = files.flatMap((file) => [...file.entries.context].map(([name, fields]) => ({ name, fields })));
  const foreignNames = contexts.filter(({ name, fields }) => getOwner(name, fields) !== hubUrl).map(({ name }) => name);
  if (foreignNames.length === 0) return true;
  const currentContext = files.find((file) => file.currentContext)?.currentContext;
  return contexts.some(({ name }) => name === currentContext && !foreignNames.includes(name));
}

/** Builds the context of a user who has no clusters. Its server is the hub, which runs no workloads. */
export function buildPlaceholderEntries(settings: TokenCommandSettings, prefix = CONTEXT_PREFIX): DesiredEntries {
  const name = `${PLACEHOLDER_PREFIX}${prefix.replace(/\W+$/, '')}`;
  const fieldsByKind = {
    cluster: { server: settings.hubUrl },
    user: buildHubCredential(settings),
    context: { cluster: name, user: name },
  };
  return { entries: mapEntryKinds((kind) => new Map([[name, fieldsByKind[kind]]])) };
}
