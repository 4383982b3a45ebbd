import assert from 'node:assert';
import { randomUUID } from 'node:crypto';
import type { KubernetesApi } from './kubernetes-api.ts';
import {
  buildClusterRole,
  buildClusterRoleBinding,
  buildRole,
  buildRoleBinding,
  buildRule,
  buildUser,
} from './rbac-objects.ts';
import { waitUntil } from './wait-until.ts';

/**
 * Waits until the API server authorizes by every RBAC change made so far. Its authorizer follows one ordered watch for
 * each of the four kinds, so once it has seen a new object of each kind, it has seen all earlier changes.
 */
export async function waitForAuthorizer(api: KubernetesApi): Promise<void> {
  const name = `probe-${randomUUID()}`;
  const subjects = [buildUser(name)];
  const probes = [
    buildClusterRole(name, [buildRule(['get'], ['probes'])]),
    buildClusterRoleBinding(name, name, subjects),
    buildRole('default', name, [buildRule(['list'], ['probes'])]),
    buildRoleBinding('default', name, name, subjects, 'Role'),
  ];
  await api.applyObjects(...probes);
  for (const verb of ['get', 'list']) {
    const attributes = { verb, resource: 'probes', namespace: 'default' };
    await waitUntil(async () => assert(await api.isAllowed(name, [], attributes)));
  }
  await api.deleteObjects(...probes);
}
