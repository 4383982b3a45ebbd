import { readFileSync } from 'node:fs';
import { delimiter } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { registerCluster } from '../../../clients/desktop/index.ts';
import { runKubectl, writeKubeconfig } from '../../lab/kubectl.ts';
import { isToolMissing } from '../../lab/programs.ts';
import { leaseCluster } from '../../lab/shared-cluster.ts';
import { buildKubeconfig, readText, writeKubeconfigFile } from './kubeconfigs.ts';

describe.skipIf(isToolMissing('kubernetes'))('the cluster-api provider', () => {
  let cluster;
  const writeManagementKubeconfig = (token) =>
    writeKubeconfig({ name: 'management', server: cluster.url, ca: cluster.ca, token });

  beforeAll(async () => {
    cluster = await leaseCluster({ controllerManager: false });
    await cluster.createNamespaces('fleet');
  });
  afterAll(() => cluster?.stop());

  /** Creates the Secret of `clusterName`, unless `secret` is undefined, and registers that cluster. */
  async function registerFromSecret(clusterName, secret, token = cluster.tokens.admin) {
    const metadata = { name: `${clusterName}-kubeconfig`, namespace: 'fleet' };
    const body = { metadata, type: 'cluster.x-k8s.io/secret', ...secret };
    if (secret) await cluster.callApi('/api/v1/namespaces/fleet/secrets', { method: 'POST', body });
    const path = writeKubeconfigFile();
    const options = { managementContext: 'management', namespace: 'fleet', clusterName };
    const env = { KUBECONFIG: [secret && path, writeManagementKubeconfig(token)].join(delimiter) };
    return { path, result: await registerCluster('cluster-api', options, { env, kubeconfig: path }) };
  }

  it('registers a context that kubectl can use', async () => {
    const workloadPath = writeKubeconfig({
      name: 'shop',
      server: cluster.url,
      ca: cluster.ca,
      token: cluster.tokens.bob,
    });
    const { path, result } = await registerFromSecret('shop', {
      stringData: { value: readFileSync(workloadPath, 'utf8') },
    });
    expect(result).toMatchObject({ success: true });
    expect((await runKubectl(path, ['--context', 'shop', 'auth', 'whoami'])).stdout).toContain('bob');
  });

  const buildSecret = (name, user?) => ({ stringData: { value: buildKubeconfig(name, { user }) } });
  it.each([
    ['missing', undefined, 'answered 404'],
    ['opaque', { ...buildSecret('a'), type: 'Opaque' }, 'is not of type cluster.x-k8s.io/secret'],
    ['keyless', { stringData: { config: buildKubeconfig('a') } }, 'has no key "value"'],
    ['malformed', { stringData: { value: '{' } }, 'Secret fleet/malformed-kubeconfig is not a valid kubeconfig'],
    ['command', buildSecret('a', { exec: { command: 'true' } }), 'sets "exec"'],
    ['local-file', buildSecret('a', { tokenFile: 'token' }), 'sets "tokenFile"'],
    ['colliding', buildSecret('management'), 'already has a cluster named "management"'],
  ])('writes nothing for a %s Secret', async (name, secret, message) => {
    const { path, result } = await registerFromSecret(name, secret);
    expect([result, readText(path)]).toEqual([
      { success: false, message: expect.stringContaining(message) },
      undefined,
    ]);
  });

  it("reports the 403 when the user may not read the cluster's Secret", async () => {
    const { result } = await registerFromSecret('private', buildSecret('a'), cluster.tokens.bob);
    expect(result.message).toMatch(/private-kubeconfig answered 403: .* cannot get resource "secrets"/);
  });
});
