import assert from 'node:assert';
import { waitForAuthorizer } from './authorizer-sync.ts';
import type { ClusterClient } from './cluster-client.ts';
import { GENERATED_LABEL, isAggregated, NAMESPACES, SERVICE_ACCOUNTS } from './generated-rbac.ts';
import { type KubernetesObject, RBAC_PATH } from './kubernetes-api.ts';
import { waitUntil } from './wait-until.ts';

interface UserInfo {
  username: string;
  groups: string[];
}

/** Uses a real API server as the test oracle for generated RBAC. `cluster` needs its controller manager. */
export async function createOracle(cluster: ClusterClient) {
  await cluster.createNamespaces(...NAMESPACES);
  const accounts = NAMESPACES.flatMap((namespace) => SERVICE_ACCOUNTS.map((name) => ({ namespace, name })));
  await cluster.applyObjects(...accounts.map((metadata) => ({ apiVersion: 'v1', kind: 'ServiceAccount', metadata })));

  return {
    accounts,

    /** Replaces the generated RBAC, and waits until the server authorizes by it. */
    async installRbac(objects: KubernetesObject[]): Promise<void> {
      const namespacedCollections = NAMESPACES.flatMap((name) => [
        `namespaces/${name}/roles`,
        `namespaces/${name}/rolebindings`,
      ]);
      for (const collection of ['clusterroles', 'clusterrolebindings', ...namespacedCollections]) {
        await cluster.callApi(`${RBAC_PATH}/${collection}?labelSelector=${GENERATED_LABEL}`, { method: 'DELETE' });
      }
      await cluster.applyObjects(...objects);
      await waitUntil(async () => assert(isAggregated((await cluster.callApi(`${RBAC_PATH}/clusterroles`)).items)));
      await waitForAuthorizer(cluster);
    },

    /** Returns the user that the server authenticates `token` as, with its prefixes and implied groups. */
    getUserInfo(token: string): Promise<UserInfo> {
      const createReview = () =>
        cluster.callApi('/apis/authentication.k8s.io/v1/selfsubjectreviews', { token, body: {} });
      // The server fetches its issuer's keys some time after it starts.
      return waitUntil(async () => (await createReview()).status.userInfo);
    },

    /** Returns where the server allows a request, in the fields of a review entry, or undefined if it is nowhere. */
    async getAllowedScope({ username, groups }: UserInfo, attributes: { namespace?: string }) {
      const isAllowedIn = (namespace?: string) => cluster.isAllowed(username, groups, { ...attributes, namespace });
      const candidates = attributes.namespace ? [attributes.namespace] : NAMESPACES.toSorted();
      const [isAllowedEverywhere, decisions] = await Promise.all([
        isAllowedIn(undefined),
        Promise.all(candidates.map(isAllowedIn)),
      ]);
      if (isAllowedEverywhere) return { allNamespaces: true, namespaces: [] };
      const namespaces = candidates.filter((_, index) => decisions[index]);
      return namespaces.length > 0 ? { allNamespaces: false, namespaces } : undefined;
    },
  };
}
