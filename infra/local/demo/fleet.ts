/** A small example fleet. Its clusters do not exist, so their RBAC objects are indexed from snapshots. */
import { API_VERSION } from '../../../shared/domain/resources/fields.ts';
import { DEMO_ADMIN_GROUP, DEMO_ISSUER_NAME } from './users.ts';

const IDENTITY_PREFIX = 'oidc:';

const WORKLOAD_RESOURCES = { apiGroups: ['', 'apps'], resources: ['pods', 'pods/log', 'services', 'deployments'] };
const RULES_BY_ROLE = {
  view: { ...WORKLOAD_RESOURCES, verbs: ['get', 'list', 'watch'] },
  edit: { ...WORKLOAD_RESOURCES, verbs: ['*'] },
  'cluster-admin': { apiGroups: ['*'], resources: ['*'], verbs: ['*'] },
};

interface DemoBinding {
  group: string;
  role: keyof typeof RULES_BY_ROLE;
  /** Without a namespace, the binding applies to the whole cluster. */
  namespace?: string;
}

interface DemoCluster {
  name: string;
  displayName: string;
  env: string;
  bindings: DemoBinding[];
}

/** Every cluster has this binding in addition to its own. */
const ADMIN_BINDING: DemoBinding = { group: DEMO_ADMIN_GROUP, role: 'cluster-admin' };

const CLUSTERS: DemoCluster[] = [
  {
    name: 'dev',
    displayName: 'Development',
    env: 'dev',
    bindings: [
      { group: 'payments', role: 'edit' },
      { group: 'search', role: 'edit' },
    ],
  },
  {
    name: 'staging',
    displayName: 'Staging',
    env: 'staging',
    bindings: [
      { group: 'payments', role: 'edit', namespace: 'payments' },
      { group: 'payments', role: 'view', namespace: 'ledger' },
      { group: 'search', role: 'edit', namespace: 'search' },
    ],
  },
  {
    name: 'prod-eu',
    displayName: 'Production EU',
    env: 'prod',
    bindings: [{ group: 'payments', role: 'view', namespace: 'payments' }],
  },
  {
    name: 'prod-us',
    displayName: 'Production US',
    env: 'prod',
    bindings: [{ group: 'search', role: 'view', namespace: 'search' }],
  },
  { name: 'build', displayName: 'Build farm', env: 'ci', bindings: [] },
];

export const DEMO_FLEET = CLUSTERS.map((cluster) => ({
  manifest: buildClusterManifest(cluster),
  snapshot: buildSnapshot([...cluster.bindings, ADMIN_BINDING]),
}));

function buildClusterManifest({ name, displayName, env }: DemoCluster) {
  return {
    apiVersion: API_VERSION,
    kind: 'Cluster',
    metadata: { name, labels: { env } },
    spec: {
      displayName,
      mode: 'push',
      server: `https://${name}.example.com:6443`,
      scanInterval: '30d',
      identities: [{ issuer: DEMO_ISSUER_NAME, usernamePrefix: IDENTITY_PREFIX, groupsPrefix: IDENTITY_PREFIX }],
    },
  };
}

function buildSnapshot(bindings: DemoBinding[]) {
  const roleObjects = Object.entries(RULES_BY_ROLE).map(([name, rule]) => ({
    kind: 'ClusterRole',
    metadata: { name },
    rules: [rule],
  }));
  const bindingObjects = bindings.map(({ group, role, namespace }) => ({
    kind: namespace ? 'RoleBinding' : 'ClusterRoleBinding',
    metadata: { name: `${group}-${role}`, namespace },
    roleRef: { kind: 'ClusterRole', name: role },
    subjects: [{ kind: 'Group', name: IDENTITY_PREFIX + group }],
  }));
  return { apiVersion: 'v1', kind: 'List', items: [...roleObjects, ...bindingObjects] };
}
