import { syncKubeconfig } from '../../../clients/desktop/sync/sync.ts';

export const HUB_URL = 'https://hub.example.com';

export function buildDirectCluster(clusterName, overrides = {}) {
  return {
    clusterName,
    via: 'direct',
    endpoint: `https://${clusterName}.example.com`,
    certificateAuthorityData: btoa(`the CA of ${clusterName}`),
    allNamespaces: true,
    namespaces: [],
    login: { oidc: { clientID: 'kubernetes' } },
    ...overrides,
  };
}

export function buildProxiedCluster(clusterName) {
  const endpoint = `https://proxy.example.com/clusters/${clusterName}`;
  return buildDirectCluster(clusterName, { via: 'proxy', endpoint, login: undefined });
}

export function buildReview(clusters, metadata = {}) {
  return { metadata, status: { user: { issuer: 'corp' }, clusters } };
}

/** Syncs the KUBECONFIG path `searchPath` with a fake hub whose review returns `clusters`. */
export function syncClusters(
  searchPath,
  clusters,
  { url = HUB_URL, review = async () => buildReview(clusters), ...options } = {},
) {
  return syncKubeconfig({ url, review }, { command: ['fleetgate'], env: { KUBECONFIG: searchPath }, ...options });
}
