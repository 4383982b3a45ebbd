const API_GROUP = 'rbac.authorization.k8s.io';
const API_VERSION = `${API_GROUP}/v1`;

export interface RuleManifest {
  verbs: string[];
  apiGroups?: string[];
  resources?: string[];
  resourceNames?: string[];
  nonResourceURLs?: string[];
}

interface SubjectManifest {
  kind: string;
  name: string;
  namespace?: string;
  apiGroup?: string;
}

export const buildUser = (name: string): SubjectManifest => ({ apiGroup: API_GROUP, kind: 'User', name });
export const buildGroup = (name: string): SubjectManifest => ({ apiGroup: API_GROUP, kind: 'Group', name });
export const buildServiceAccount = (name: string, namespace?: string): SubjectManifest => ({
  kind: 'ServiceAccount',
  name,
  namespace,
});

export function buildRule(verbs: string[], resources: string[], overrides: Partial<RuleManifest> = {}): RuleManifest {
  return { apiGroups: [''], verbs, resources, ...overrides };
}

export function buildClusterRole(name: string, rules: RuleManifest[] | null) {
  return { apiVersion: API_VERSION, kind: 'ClusterRole', metadata: { name }, rules };
}

export function buildRole(namespace: string, name: string, rules: RuleManifest[] | null) {
  return { apiVersion: API_VERSION, kind: 'Role', metadata: { namespace, name }, rules };
}

export function buildClusterRoleBinding(name: string, roleName: string, subjects?: SubjectManifest[]) {
  const roleRef = { apiGroup: API_GROUP, kind: 'ClusterRole', name: roleName };
  return { apiVersion: API_VERSION, kind: 'ClusterRoleBinding', metadata: { name }, roleRef, subjects };
}

export function buildRoleBinding(
  namespace: string,
  name: string,
  roleName: string,
  subjects?: SubjectManifest[],
  roleKind: 'ClusterRole' | 'Role' = 'ClusterRole',
) {
  const roleRef = { apiGroup: API_GROUP, kind: roleKind, name: roleName };
  return { apiVersion: API_VERSION, kind: 'RoleBinding', metadata: { namespace, name }, roleRef, subjects };
}
