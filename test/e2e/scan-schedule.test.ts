import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { createCa } from '../lab/certificates.ts';
import { startTestHub } from '../lab/hub.ts';
import { runKubectl, writeKubeconfig } from '../lab/kubectl.ts';
import { isToolMissing } from '../lab/programs.ts';
import { buildGroup, buildRoleBinding, buildUser } from '../lab/rbac-objects.ts';
import { leaseCluster } from '../lab/shared-cluster.ts';
import { advanceTime } from '../lab/shared-table-hubs.ts';
import { createTempFile } from '../lab/temp-files.ts';
import { startTokenIssuer } from '../lab/token-issuer.ts';

describe.skipIf(isToolMissing('kubernetes'))('two real clusters', () => {
  let hub;
  let issuer;
  let east;
  let west;
  let ca;

  const runCli = (args, options?) =>
    hub.runCli(args, { ...options, env: { FLEETGATE_CA: createTempFile('ca.pem', ca) } });

  async function listClusters(token) {
    const { stdout, stderr, code } = await runCli(['clusters', '-o', 'json'], { token });
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout).map(({ clusterName, endpoint, namespaces }) => ({ clusterName, endpoint, namespaces }));
  }

  beforeAll(async () => {
    const authority = await createCa();
    const { cert, key } = await authority.issueServer();
    ca = authority.cert;
    [hub, issuer, east, west] = await Promise.all([
      startTestHub({ tlsCert: createTempFile('cert.pem', cert), tlsKey: createTempFile('key.pem', key) }),
      startTokenIssuer(),
      leaseCluster(),
      leaseCluster(),
    ]);
    await west.applyObjects(buildRoleBinding('default', 'carol', 'view', [buildUser('oidc:carol')]));
    await runCli(['apply', '-f', '-'], { input: JSON.stringify(issuer.buildManifest('corp')) });
    const identityFlags = ['--issuer', 'corp', '--username-prefix', 'oidc:', '--groups-prefix', 'oidc:'];
    for (const [name, { kubeconfig }] of Object.entries({ east, west })) {
      const flags = ['--kubeconfig', kubeconfig, '--scan-interval', '1m', ...identityFlags];
      const { code, stderr } = await runCli(['cluster', 'add', name, ...flags]);
      expect(code, stderr).toBe(0);
    }
  });
  afterAll(async () => {
    vi.useRealTimers();
    await Promise.all([hub.stop(), issuer.stop()]);
    await Promise.all([east.stop(), west.stop()]);
  });

  test('a user who has only the default RBAC sees neither', async () => {
    expect(await listClusters(await issuer.signToken({ sub: 'bob', groups: ['unbound'] }))).toEqual([]);
  });

  test('a new RoleBinding appears, and a removed one disappears, with the next scheduled scan', async () => {
    const token = await issuer.signToken({ sub: 'alice', groups: ['devs'] });
    const pollClusters = () => expect.poll(() => listClusters(token), { interval: 1000 });
    const eastBinding = buildRoleBinding('default', 'alice', 'view', [buildUser('oidc:alice')]);
    const westBinding = buildRoleBinding('kube-public', 'devs', 'edit', [buildGroup('oidc:devs')]);

    await east.applyObjects(eastBinding);
    advanceTime(60_000);
    await pollClusters().toEqual([{ clusterName: 'east', endpoint: east.url, namespaces: ['default'] }]);

    await Promise.all([east.deleteObjects(eastBinding), west.applyObjects(westBinding)]);
    advanceTime(60_000);
    await pollClusters().toEqual([{ clusterName: 'west', endpoint: west.url, namespaces: ['kube-public'] }]);
  });

  test('kubectl can create a review', async () => {
    const input = 'apiVersion: access.fleetgate.dev/v1alpha1\nkind: SelfClusterAccessReview\nspec: {}\n';
    const kubeconfig = writeKubeconfig({ server: hub.url, ca, token: await issuer.signToken({ sub: 'carol' }) });
    const { stdout, stderr } = await runKubectl(kubeconfig, ['create', '-f', '-', '-o', 'yaml'], { input });
    expect(stdout, stderr).toContain('clusterName: west');
  });
});
