/** Writes and reads the RBAC of a managed cluster directly, without the hub. */
import { expect } from 'vitest';
import { RBAC_PATH } from '../../lab/kubernetes-api.ts';
import { buildClusterRoleBinding, buildGroup, buildRoleBinding, buildUser } from '../../lab/rbac-objects.ts';

export const setLabels = (object, labels) => ({ ...object, metadata: { ...object.metadata, labels } });

/** Creates bindings that resemble the hub's own. Each has the label `foreign`. */
export async function addForeignBindings(cluster) {
  const otherInstanceLabels = {
    'app.kubernetes.io/managed-by': 'fleetgate',
    'fleetgate.dev/instance': 'another',
    'fleetgate.dev/kind': 'binding',
  };
  await cluster.applyObjects(
    setLabels(buildRoleBinding('shared', 'fleetgate-admin', 'view', [buildGroup('theirs')]), {
      ...otherInstanceLabels,
      foreign: 'yes',
    }),
    setLabels(buildRoleBinding('shared', 'fleetgate-viewer', 'view', [buildUser('bob')]), { foreign: 'yes' }),
    setLabels(buildClusterRoleBinding('fleetgate-lookalike', 'view', [buildUser('bob')]), { foreign: 'yes' }),
  );
}

/** Returns the name and resourceVersion of each ClusterRole and binding that `labelSelector` matches. */
export async function listRbacVersions(cluster, labelSelector) {
  const lists = await Promise.all(
    ['clusterroles', 'clusterrolebindings', 'rolebindings'].map((plural) =>
      cluster.callApi(`${RBAC_PATH}/${plural}?labelSelector=${encodeURIComponent(labelSelector)}`),
    ),
  );
  return lists.flatMap(({ items }) =>
    items.map(({ metadata }) => ({ name: metadata.name, resourceVersion: metadata.resourceVersion })),
  );
}

/** Impersonates `username` and `groups` with the proxy's token, outside the hub, and returns the HTTP status. */
export async function getImpersonationStatus(cluster, tokens, username, groups = []) {
  const headers = { 'impersonate-user': username, ...(groups.length > 0 && { 'impersonate-group': groups }) };
  return (await cluster.sendRequest('/api', { token: tokens.proxyToken, headers })).status;
}

/** Expects that the proxy's ServiceAccount can impersonate no one, and can read no pods. */
export async function expectProxyHasNoRights(cluster, tokens) {
  await expect.poll(() => getImpersonationStatus(cluster, tokens, 'fleetgate:user:corp:alice')).toBe(403);
  for (const username of ['fleetgate:group-member', 'admin', 'system:serviceaccount:kube-system:default']) {
    expect(await getImpersonationStatus(cluster, tokens, username)).toBe(403);
  }
  for (const name of ['system:masters', 'fleetgate:tier:viewer:payments', '']) {
    const attributes = { verb: 'impersonate', resource: 'groups', name };
    expect(await cluster.isAllowed('system:serviceaccount:fleetgate-system:fleetgate-proxy', [], attributes)).toBe(
      false,
    );
  }
  expect((await cluster.sendRequest('/api/v1/namespaces/payments/pods', { token: tokens.proxyToken })).status).toBe(
    403,
  );
}
