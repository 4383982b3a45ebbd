import { buildClusterRole, buildClusterRoleBinding, buildGroup, buildRule } from '../../lab/rbac-objects.ts';

const IDENTITIES = [{ issuer: 'corp', usernamePrefix: 'oidc:', groupsPrefix: 'oidc:' }];

/** By default, the cluster is in push mode and accepts the tokens of the Issuer `corp`. */
export function buildClusterManifest(name, { labels = {}, ...spec } = {}) {
  return {
    apiVersion: 'fleetgate.dev/v1alpha1',
    kind: 'Cluster',
    metadata: { name, labels },
    spec: {
      mode: 'push',
      endpoint: `https://${name}.example.com`,
      scanInterval: '1h',
      identities: IDENTITIES,
      ...spec,
    },
  };
}

/** Besides `bindings`, the snapshot has the ClusterRoles `edit` and `cluster-admin`. The group `platform` is admin. */
export function buildSnapshot(bindings) {
  return {
    kind: 'List',
    items: [
      buildClusterRole('cluster-admin', [buildRule(['*'], ['*'], { apiGroups: ['*'] })]),
      buildClusterRole('edit', [buildRule(['*'], ['pods', 'secrets'])]),
      buildClusterRoleBinding('platform-admins', 'cluster-admin', [buildGroup('oidc:platform')]),
      ...bindings,
    ],
  };
}
