import { expect } from 'vitest';
import { buildStateKey } from '../../../../shared/domain/clusters/state-repository.ts';
import { runKubectl, writeKubeconfig } from '../../../lab/kubectl.ts';
import { waitUntil } from '../../../lab/wait-until.ts';

export function buildClusterResource(name, spec) {
  return { apiVersion: 'fleetgate.dev/v1alpha1', kind: 'Cluster', metadata: { name }, spec };
}

/** Runs `fleetgate cluster add`, and asserts that it succeeds. */
export async function addCluster(hub, name, flags) {
  const { code, stderr } = await hub.runCli(['cluster', 'add', name, ...flags]);
  expect(code, stderr + hub.lambdas.admin.logLines.join('\n')).toBe(0);
}

/** Changes the stored state of the cluster `name` as if its scan interval had elapsed. */
export async function markClusterDue(hub, name) {
  const key = buildStateKey(name);
  const { value } = await hub.table.get(key);
  await hub.table.put({ ...key, value: { ...value, nextPassAt: Date.now() } });
}

/**
 * Registers the lab's API server as the managed cluster `name`, and grants `username` the viewer and debugger tiers in
 * `namespace`. Resolves when the proxy function serves that user. The caller deletes the cluster.
 */
export async function addManagedCluster({ hub, cluster }, { name, namespace, username }) {
  await cluster.createNamespaces(namespace);
  await addCluster(hub, name, ['--mode', 'managed', '--kubeconfig', cluster.kubeconfig]);
  const grants = ['viewer', 'debugger'].map((tier) => ({
    apiVersion: 'fleetgate.dev/v1alpha1',
    kind: 'Grant',
    metadata: { name: `${username}-${tier}` },
    spec: { subject: { issuer: 'corp', user: username }, cluster: name, tier, namespace, acceptPrivilegedPods: true },
  }));
  await hub.admin.apply(grants);

  const token = await hub.issuer.signToken({ sub: username });
  const kubeconfig = writeKubeconfig({ server: `${hub.proxyUrl}/clusters/${name}`, ca: hub.proxyCa, token });
  await waitUntil(async () => {
    expect(await runKubectl(kubeconfig, ['get', 'pods', '-n', namespace])).toMatchObject({ code: 0 });
  });
  return { token, kubeconfig };
}
