import { describe, expect, it } from 'vitest';
import { loadKubeContext } from '../../../clients/kube-context/kube-context.ts';
import { buildKubeconfig, writeKubeconfigFile } from '../desktop/kubeconfigs.ts';

const API_VERSION = 'client.authentication.k8s.io/v1';

/** Returns the request options of a context whose credential plugin runs `script` in Node. */
function getOptionsWithPlugin(script, execOverrides = {}) {
  const exec = { apiVersion: API_VERSION, command: process.execPath, args: ['-e', script], ...execOverrides };
  const kubeconfig = writeKubeconfigFile(buildKubeconfig('dev', { user: { exec } }));
  return loadKubeContext({ kubeconfig }).getRequestOptions();
}

describe('a credential plugin', () => {
  it('receives its variables and KUBERNETES_EXEC_INFO, and supplies the bearer token', async () => {
    const script = `const token = process.env.PREFIX + process.env.KUBERNETES_EXEC_INFO;
      console.log(JSON.stringify({ status: { token } }))`;
    const env = [{ name: 'PREFIX', value: 'info:' }];
    const { headers } = await getOptionsWithPlugin(script, { env, provideClusterInfo: true, interactiveMode: 'Never' });
    const spec = { interactive: false, cluster: { server: 'https://dev.example.com' } };
    const execInfo = JSON.stringify({ apiVersion: API_VERSION, kind: 'ExecCredential', spec });
    expect(headers).toEqual({ Authorization: `Bearer info:${execInfo}` });
  });

  it('supplies a client certificate', async () => {
    const script = "console.log(JSON.stringify({ status: { clientCertificateData: 'CERT', clientKeyData: 'KEY' } }))";
    const { agent } = await getOptionsWithPlugin(script);
    expect(agent.options).toMatchObject({ cert: 'CERT', key: 'KEY' });
  });

  it.each([
    { script: "console.error('sign in first'); process.exit(2)", reason: 'sign in first' },
    { script: "console.log('hunter2')", reason: 'its credential plugin did not print JSON' },
    { script: "console.log('{}')", reason: 'its credential plugin printed no status' },
    { execOverrides: { command: 'fleetgate-missing-plugin' }, reason: 'spawn fleetgate-missing-plugin ENOENT' },
  ])('fails with: $reason', async ({ script = '', execOverrides, reason }) => {
    const expectedError = { code: 'Invalid', message: `cannot use context dev: ${reason}` };
    await expect(getOptionsWithPlugin(script, execOverrides)).rejects.toMatchObject(expectedError);
  });
});
