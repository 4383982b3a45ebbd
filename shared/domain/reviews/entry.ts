/** Decides how one cluster appears in a review, from the caller's index matches and grants for it. */
import type { AccessMatch } from '../access-index/reader.ts';
import { computeMappingId } from '../clusters/identity-mapping.ts';
import { getCapabilities } from '../clusters/modes.ts';
import type { StoredCluster } from '../clusters/storage.ts';
import type { LiveGrant } from '../grants/schema.ts';
import { computeScope } from '../rbac/scope.ts';
import type { ClusterEntry, ClusterRoute } from './response-schema.ts';

/** Where kubectl reaches the proxy. `ca` is PEM, and is absent for a publicly trusted certificate. */
export interface ProxyAddress {
  url: string;
  ca?: string;
}

interface ReviewInputs {
  /** The caller's issuer. */
  issuer: string;
  /** The namespace of the request, if it has one. */
  namespace?: string;
  matches?: AccessMatch[];
  grants?: LiveGrant[];
  proxy?: ProxyAddress;
  /** Whether the cluster's last successful scan is more than three intervals old. */
  isStale: boolean;
}

type DirectRoute = ClusterRoute & Pick<ClusterEntry, 'login'>;

/** Returns undefined if neither route allows the request. */
export function buildClusterEntry(cluster: StoredCluster, inputs: ReviewInputs): ClusterEntry | undefined {
  const { name, labels = {} } = cluster.metadata;
  const directRoute = buildDirectRoute(cluster, inputs);
  const proxyRoute = buildProxyRoute(cluster, inputs);
  const mainRoute = directRoute ?? proxyRoute;
  if (!mainRoute) return undefined;
  return {
    clusterName: name,
    via: directRoute ? 'direct' : 'proxy',
    displayName: cluster.spec.displayName ?? name,
    labels,
    ...mainRoute,
    stale: inputs.isStale,
    proxyRoute: directRoute ? proxyRoute : undefined,
  };
}

function buildDirectRoute({ metadata, spec }: StoredCluster, inputs: ReviewInputs): DirectRoute | undefined {
  const identity = spec.identities?.find(({ issuer }) => issuer === inputs.issuer);
  if (!identity || !inputs.matches) return undefined;
  // The id hashes `metadata.uid` and `identity`, so matches that were indexed under other values are ignored.
  const mappingId = computeMappingId(metadata.uid, identity);
  const boundNamespaces = inputs.matches.flatMap((match) => (match.mappingId === mappingId ? match.namespaces : []));
  const scope = computeScope(new Set(boundNamespaces), inputs.namespace);
  if (!scope) return undefined;
  return {
    endpoint: spec.endpoint ?? spec.server ?? '',
    certificateAuthorityData: toCertificateAuthorityData(spec.caBundle),
    ...scope,
    login: identity.login,
  };
}

function buildProxyRoute({ metadata, spec }: StoredCluster, inputs: ReviewInputs): ClusterRoute | undefined {
  const { grants, proxy } = inputs;
  if (!proxy || !grants || !getCapabilities(spec).acceptsGrants) return undefined;
  const currentGrants = grants.filter(({ clusterUid }) => clusterUid === metadata.uid);
  const scope = computeScope(new Set(currentGrants.map(({ namespace }) => namespace)), inputs.namespace);
  if (!scope) return undefined;
  return {
    endpoint: `${proxy.url.replace(/\/$/, '')}/clusters/${metadata.name}`,
    certificateAuthorityData: toCertificateAuthorityData(proxy.ca),
    ...scope,
  };
}

/** Converts a bundle that is PEM, or base64 of PEM, to base64 without white space. */
function toCertificateAuthorityData(caBundle: string | undefined): string | undefined {
  return caBundle?.includes('-----') ? Buffer.from(caBundle).toString('base64') : caBundle?.replace(/\s/g, '');
}
