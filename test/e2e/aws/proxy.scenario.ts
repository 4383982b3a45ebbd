import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { getAssetPath } from '../../infra/aws/synthesize.ts';
import { getKubectlEnvironment, runKubectl, writeKubeconfig } from '../../lab/kubectl.ts';
import { startKubelet } from '../../lab/kubelet.ts';
import { startProcess } from '../../lab/processes.ts';
import { getProgramPath } from '../../lab/programs.ts';
import { sendRequestExpectingOk } from '../../lab/request.ts';
import { findFreePort } from '../../lab/servers.ts';
import { addManagedCluster } from './harness/clusters.ts';
import { startLoadBalancer } from './harness/endpoints.ts';

function defineManagedClusterTests(fixture) {
  let token;
  let functionKubeconfig;

  function startKubectl(kubeconfig, args) {
    const env = getKubectlEnvironment(kubeconfig);
    return fixture.hub.stopWithHub(startProcess(getProgramPath('kubectl'), ['-n', 'apps', ...args], { env }));
  }

  beforeAll(async () => {
    const access = await addManagedCluster(fixture, { name: 'managed', namespace: 'apps', username: 'dan' });
    token = access.token;
    functionKubeconfig = access.kubeconfig;
    const kubelet = fixture.hub.stopWithHub(await startKubelet(fixture.cluster));
    await kubelet.addPod('apps', 'web');
  });
  afterAll(() => fixture.hub.admin.delete('clusters', 'managed'));

  test("a review returns the proxy's address", async () => {
    const endpoint = `${fixture.hub.outputs.HubProxyUrl}/clusters/managed`;
    await expect.poll(() => fixture.hub.createApiClient(token).clusters()).toMatchObject([{ via: 'proxy', endpoint }]);
  });

  test('the function streams a watch, event by event', async () => {
    const watch = startKubectl(functionKubeconfig, ['get', 'configmaps', '--watch']);
    for (const name of ['first', 'second', 'third']) {
      await fixture.cluster.applyObjects({
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { namespace: 'apps', name },
      });
      await expect.poll(watch.getOutput).toContain(name);
    }
    expect(watch.child.exitCode).toBeNull();
    await watch.stop();
  });

  test('the function rejects exec, and names the prop that enables it', async () => {
    const { stderr } = await runKubectl(functionKubeconfig, ['exec', '-n', 'apps', 'web', '--', 'echo']);
    expect(stderr).toContain('proxyService');
  });

  test('the container carries kubectl exec, and on SIGTERM lets it finish but accepts no new connection', async () => {
    const { hub, production } = fixture;
    const [proxyContainer, copyContainer] =
      production.homeStack.getResources('AWS::ECS::TaskDefinition')[0].ContainerDefinitions;
    const port = await findFreePort();
    const env = {
      ...Object.fromEntries(proxyContainer.Environment.map(({ Name, Value }) => [Name, Value])),
      ...hub.defineRole('container', production.homeStack.functions.proxy.statements),
      HOST: '127.0.0.1',
      PORT: String(port),
    };
    const bundleS3Url = copyContainer.Command.find((argument) => argument.startsWith('s3://'));
    const bundlePath = getAssetPath(production.assemblyDirectory, bundleS3Url.split('/').at(-1));
    const container = hub.stopWithHub(startProcess(getProgramPath('node'), [bundlePath], { env }));
    const checkHealth = () =>
      sendRequestExpectingOk(`http://127.0.0.1:${port}/healthz`, { headers: { connection: 'close' } });
    await container.waitUntilReady(checkHealth);
    const loadBalancer = hub.stopWithHub(await startLoadBalancer(port));

    const kubeconfig = writeKubeconfig({ server: `${loadBalancer.url}/clusters/managed`, ca: loadBalancer.ca, token });
    const exec = startKubectl(kubeconfig, ['exec', '-i', 'web', '--', 'cat']);
    exec.child.stdin.write('before\n');
    await expect.poll(exec.getOutput).toContain('before');
    container.child.kill('SIGTERM');
    await expect.poll(() => checkHealth().catch(({ code }) => code)).toBe('ECONNREFUSED');
    exec.child.stdin.end('after\n');
    expect(await Promise.all([exec.exited, container.exited])).toEqual([0, 0]);
    expect(exec.getOutput()).toBe('before\nafter\n');
    expect(container.getOutput()).toMatch(/"audit":1,.*"principal":"dan"/);
  });
}

export function defineProxyTests(fixture) {
  describe('with a managed cluster', () => defineManagedClusterTests(fixture));

  test('deleting a managed cluster removes its bindings through the scan function', async () => {
    const listBindings = async () =>
      (await fixture.cluster.runKubectl(['get', 'rolebindings', '-n', 'retired', '-o', 'name'])).stdout;
    await addManagedCluster(fixture, { name: 'retired', namespace: 'retired', username: 'rex' });
    const bindingsBeforeDeletion = await listBindings();
    await fixture.hub.admin.delete('clusters', 'retired');
    expect(bindingsBeforeDeletion).not.toBe('');
    expect(await listBindings()).toBe('');
  });
}
