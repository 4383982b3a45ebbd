import { buildOwnerLabels, SYSTEM_NAMESPACE } from '../clusters/managed-objects.ts';
import { type ClusterMode, getCapabilities } from '../clusters/modes.ts';
import type { Cluster } from '../clusters/schema.ts';
import { RBAC_GROUP } from '../kubernetes/read-rbac.ts';
import type { Rule } from '../rbac/rules.ts';
import { buildManagedRoles } from './managed-roles.ts';
import { buildPusherObjects, type HubAddress } from './pusher.ts';
import {
  EKS_SCANNER_GROUP,
  listTokenAccounts,
  PUSHER_ACCOUNT,
  SCANNER_ACCOUNT,
  type TokenAccount,
} from './service-accounts.ts';

const RBAC_API_VERSION = `${RBAC_GROUP}/v1`;

const READ_RBAC_RULE: Rule = {
  apiGroups: [RBAC_GROUP],
  resources: ['clusterrolebindings', 'clusterroles', 'rolebindings', 'roles'],
  verbs: ['get', 'list'],
};
const READ_NAMESPACES_RULE: Rule = { apiGroups: [''], resources: ['namespaces'], verbs: ['get', 'list'] };

/** Each of a mode's ClusterRoles is bound to a ServiceAccount with the same name. */
const ROLE_BUILDERS: Record<ClusterMode, (instanceId: string) => { metadata: { name: string } }[]> = {
  scan: (instanceId) => [buildScannerRole(instanceId)],
  push: (instanceId) => [buildClusterRole(instanceId, PUSHER_ACCOUNT, [READ_RBAC_RULE])],
  managed: buildManagedRoles,
};

/** Builds the Kubernetes objects that `cluster` needs for its mode, in an order in which they can be created. */
export function buildBootstrapObjects(cluster: Cluster, instanceId: string, hub: HubAddress): object[] {
  const { spec } = cluster;
  if (spec.scanner) {
    const subject = { apiGroup: RBAC_GROUP, kind: 'Group', name: EKS_SCANNER_GROUP };
    return [buildScannerRole(instanceId), buildClusterRoleBinding(instanceId, SCANNER_ACCOUNT, subject)];
  }

  const roles = ROLE_BUILDERS[spec.mode](instanceId);
  const accountNames = roles.map(({ metadata }) => metadata.name);
  const objects: object[] = [
    buildSystemNamespace(instanceId),
    ...accountNames.map((name) => buildServiceAccount(instanceId, name)),
    ...roles,
    ...accountNames.map((name) =>
      buildClusterRoleBinding(instanceId, name, { kind: 'ServiceAccount', name, namespace: SYSTEM_NAMESPACE }),
    ),
    ...listTokenAccounts(spec).map((tokenAccount) => buildTokenSecret(instanceId, tokenAccount)),
  ];
  if (getCapabilities(spec).pushesSnapshots) {
    objects.push(...buildPusherObjects(cluster, buildNamespacedMetadata(instanceId, PUSHER_ACCOUNT), hub));
  }
  return objects;
}

function buildSystemNamespace(instanceId: string) {
  const labels = { ...buildOwnerLabels(instanceId, 'bootstrap'), 'pod-security.kubernetes.io/enforce': 'restricted' };
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name: SYSTEM_NAMESPACE, labels } };
}

function buildServiceAccount(instanceId: string, name: string) {
  return { apiVersion: 'v1', kind: 'ServiceAccount', metadata: buildNamespacedMetadata(instanceId, name) };
}

function buildTokenSecret(instanceId: string, { account, secret }: TokenAccount) {
  const annotations = { 'kubernetes.io/service-account.name': account };
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { ...buildNamespacedMetadata(instanceId, secret), annotations },
    type: 'kubernetes.io/service-account-token',
  };
}

function buildScannerRole(instanceId: string) {
  return buildClusterRole(instanceId, SCANNER_ACCOUNT, [READ_RBAC_RULE, READ_NAMESPACES_RULE]);
}

function buildClusterRole(instanceId: string, name: string, rules: Rule[]) {
  const metadata = { name, labels: buildOwnerLabels(instanceId, 'bootstrap') };
  return { apiVersion: RBAC_API_VERSION, kind: 'ClusterRole', metadata, rules };
}

/** The binding has the same `name` as its ClusterRole. */
function buildClusterRoleBinding(instanceId: string, name: string, subject: object) {
  return {
    apiVersion: RBAC_API_VERSION,
    kind: 'ClusterRoleBinding',
    metadata: { name, labels: buildOwnerLabels(instanceId, 'bootstrap') },
    roleRef: { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name },
    subjects: [subject],
  };
}

function buildNamespacedMetadata(instanceId: string, name: string) {
  return { name, namespace: SYSTEM_NAMESPACE, labels: buildOwnerLabels(instanceId, 'bootstrap') };
}
