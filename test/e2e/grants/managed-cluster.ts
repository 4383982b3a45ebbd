import assert from 'node:assert';
import { runKubectl, writeKubeconfig } from '../../lab/kubectl.ts';
import { sendRequest } from '../../lab/request.ts';
import { waitUntil } from '../../lab/wait-until.ts';

export const buildNamespace = (name, podSecurityLevel?) => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name, labels: podSecurityLevel ? { 'pod-security.kubernetes.io/enforce': podSecurityLevel } : {} },
});

export async function applyWithKubectl(cluster, input: string) {
  const { code, stderr } = await cluster.runKubectl(['apply', '-f', '-'], { input });
  assert.equal(code, 0, stderr);
}

/** Waits until the token controller has filled in the Secret of `account`, and returns the token. */
function readToken(cluster, account) {
  return waitUntil(async () => {
    const { data } = await cluster.callApi(`/api/v1/namespaces/fleetgate-system/secrets/fleetgate-${account}-token`);
    return Buffer.from(data.token, 'base64').toString();
  });
}

/** Returns the body of PUT /api/clusters/<id>/tokens. */
export async function readTokens(cluster) {
  return {
    server: cluster.url,
    ca: cluster.ca,
    proxyToken: await readToken(cluster, 'proxy'),
    reconcilerToken: await readToken(cluster, 'reconciler'),
  };
}

/** Registers `cluster` through the API, waits until it is Ready, and returns the tokens that the hub has stored. */
export async function registerManagedCluster(hub, cluster, name = 'prod') {
  const manifest = {
    apiVersion: 'fleetgate.dev/v1alpha1',
    kind: 'Cluster',
    metadata: { name },
    spec: { mode: 'managed' },
  };
  await hub.admin.apply([manifest]);
  await applyWithKubectl(cluster, await hub.admin.bootstrap(name));
  const tokens = await readTokens(cluster);
  await hub.admin.saveTokens(name, tokens);
  await waitForClusterPhase(hub, name, 'Ready');
  return tokens;
}

/** Returns the status of the Cluster `name`, once it has `phase`. */
export function waitForClusterPhase(hub, name, phase) {
  return waitUntil(async () => {
    const { status } = await hub.admin.get('clusters', name);
    assert.equal(status.phase, phase, status.message);
    return status;
  });
}

/** Calls the cluster `prod` through the proxy of `hub`, with `token`. */
export function createProxyClient(hub, token) {
  const server = `${hub.proxyUrl}/clusters/prod`;
  const kubeconfig = writeKubeconfig({ server, ca: hub.proxyCa, token });
  return {
    token,
    kubeconfig,
    runKubectl: (commandLine: string, input?: string) => runKubectl(kubeconfig, commandLine.split(' '), { input }),
    sendRequest: (path: string, options = {}) => sendRequest(server + path, { ca: hub.proxyCa, token, ...options }),
  };
}
