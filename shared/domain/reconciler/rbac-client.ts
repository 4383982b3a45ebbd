import { MANAGED_BY_LABEL } from '../clusters/managed-objects.ts';
import { hasUpstreamStatus, type KubernetesApi } from '../kubernetes/api.ts';
import { RBAC_GROUP } from '../kubernetes/read-rbac.ts';
import type { Rule } from '../rbac/rules.ts';

interface ObjectMetadata {
  name: string;
  namespace?: string;
  labels?: Record<string, string>;
  uid?: string;
  managedFields?: { manager: string }[];
}

export interface ManagedRole {
  kind: 'ClusterRole';
  metadata: ObjectMetadata;
  rules?: (Rule | { nonResourceURLs: string[]; verbs: string[] })[] | null;
  aggregationRule?: { clusterRoleSelectors: { matchLabels: Record<string, string> }[] };
}

export interface ManagedBinding {
  kind: 'ClusterRoleBinding' | 'RoleBinding';
  metadata: ObjectMetadata;
  roleRef: { apiGroup: string; kind: string; name: string };
  subjects?: { apiGroup: string; kind: string; name: string }[];
}

export type ManagedObject = ManagedRole | ManagedBinding;
export type RbacClient = ReturnType<typeof createRbacClient>;

/** Formats a name that is unique within a cluster, such as `RoleBinding payments/fleetgate-viewer`. */
export function formatObjectId({ kind, metadata: { namespace, name } }: ManagedObject): string {
  return namespace ? `${kind} ${namespace}/${name}` : `${kind} ${name}`;
}

/** Creates the reconciler's client for a cluster's RBAC API. Its lists have the objects of every Fleetgate instance. */
export function createRbacClient(api: KubernetesApi) {
  function listObjects<T extends ManagedObject>(kind: T['kind']) {
    const labelSelector = `${MANAGED_BY_LABEL}=fleetgate`;
    return api.list(buildCollectionPath(kind), (item) => ({ ...(item as T), kind }), { labelSelector });
  }

  return {
    listRoles: () => listObjects<ManagedRole>('ClusterRole'),

    async listBindings(): Promise<ManagedBinding[]> {
      const kinds = ['ClusterRoleBinding', 'RoleBinding'] as const;
      const bindingLists = await Promise.all(kinds.map((kind) => listObjects<ManagedBinding>(kind)));
      return bindingLists.flat();
    },

    /** The aggregation controller can recreate a deleted role. Such a role has no owner, so its name is available. */
    async isNameInUse(object: ManagedObject): Promise<boolean> {
      const existing = await api.request<ManagedObject>('GET', buildObjectPath(object)).catch(ignoreNotFound);
      if (existing === undefined) return false;
      const fieldManagers = existing.metadata.managedFields?.map(({ manager }) => manager).join();
      return fieldManagers !== 'clusterrole-aggregation-controller';
    },

    async applyObject(object: ManagedObject): Promise<void> {
      const path = `${buildObjectPath(object)}?fieldManager=fleetgate&force=true`;
      await api.request('PATCH', path, { apiVersion: `${RBAC_GROUP}/v1`, ...object }, 'application/apply-patch+yaml');
    },

    /** The `uid` precondition protects another object that was created under the same name after the list. */
    async deleteObject(object: ManagedObject): Promise<void> {
      const body = { preconditions: { uid: object.metadata.uid } };
      await api.request('DELETE', buildObjectPath(object), body).catch(ignoreNotFound);
    },
  };
}

function buildCollectionPath(kind: ManagedObject['kind'], namespace?: string): string {
  const namespacePath = namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '';
  return `/apis/${RBAC_GROUP}/v1${namespacePath}/${kind.toLowerCase()}s`;
}

function buildObjectPath({ kind, metadata }: ManagedObject): string {
  return `${buildCollectionPath(kind, metadata.namespace)}/${metadata.name}`;
}

function ignoreNotFound(error: unknown): undefined {
  if (hasUpstreamStatus(error, 404)) return undefined;
  throw error;
}
