/** Runs the remaining features on the deployed bundles. A test fails if a function's role lacks a permission. */
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { sendRequest } from '../../lab/request.ts';
import { createTempDirectory } from '../../lab/temp-files.ts';
import { buildClusterResource } from './harness/clusters.ts';
import { bindViewRole, sendReview } from './harness/reviews.ts';

export function defineCommandTests(fixture) {
  async function expectCommandSuccess(args) {
    const { code, stderr } = await fixture.hub.runCli(args);
    expect(code, stderr).toBe(0);
  }

  test('who-can, access and MCP read the index', async () => {
    const { hub, cluster } = fixture;
    await bindViewRole(cluster, 'hal', 'tools');
    await hub.admin.reconcile('prod');
    const listPodsQuery = { resourceAttributes: { verb: 'list', resource: 'pods', namespace: 'tools' } };
    expect(JSON.stringify(await hub.admin.whoCan(listPodsQuery))).toContain('"hal"');
    expect((await hub.admin.access({ issuer: 'corp', user: 'hal' })).clusters).toMatchObject([{ clusterName: 'prod' }]);

    const token = await hub.issuer.signToken({ sub: 'hal' });
    const body = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'targets_list', arguments: {} } };
    const headers = { accept: 'application/json, text/event-stream' };
    await expect
      .poll(async () => (await sendRequest(`${hub.url}/mcp`, { token, body, headers })).text)
      .toContain('prod');
    const metadata = await sendRequest(`${hub.url}/.well-known/oauth-protected-resource/mcp`);
    expect(metadata.body.resource).toBe(`${hub.outputs.HubUrl.toLowerCase()}/mcp`);
  });

  test('a hub credential works until its account is disabled', async () => {
    const { admin, url } = fixture.hub;
    const account = { issuer: 'corp', user: 'ivy' };
    const { token } = await admin.createCredential({ ...account, for: '1h' });
    expect((await sendReview(url, { token })).body.status.user.username).toBe('ivy');
    await admin.disableAccount(account);
    onTestFinished(async () => {
      await admin.enableAccount(account);
    });
    await expect.poll(async () => (await sendReview(url, { token })).status).toBe(401);
  });

  test('backup, restore, credential rotation and doctor succeed', async () => {
    const backupFile = join(createTempDirectory(), 'backup');
    await expectCommandSuccess(['backup', backupFile]);
    await expectCommandSuccess(['restore', backupFile]);
    await expectCommandSuccess(['cluster', 'rotate', 'prod', '--kubeconfig', fixture.cluster.kubeconfig]);
    expect((await fixture.hub.admin.reconcile('prod')).status.phase).toBe('Ready');
    expect((await fixture.hub.runCli(['doctor'])).stdout).toContain('corp');
  });

  test('a scan assumes a role of scannerRoles, and no other', async () => {
    const { hub, cluster } = fixture;
    async function scanWithRole(roleName) {
      const eks = { clusterName: 'eks', region: hub.aws.region, roleArn: `arn:aws:iam::111111111111:role/${roleName}` };
      const spec = { server: cluster.url, caBundle: cluster.ca, scanner: { eks } };
      await hub.admin.put('clusters', buildClusterResource('eks', spec));
      // The API server accepts no AWS tokens, so the sync run fails with either role.
      await expect(hub.admin.reconcile('eks')).rejects.toMatchObject({ code: 'UpstreamFailed' });
      return hub.iamDecisions.findLast(({ action }) => action === 'sts:AssumeRole');
    }

    try {
      expect(await scanWithRole('scanner')).toMatchObject({ caller: 'scan', allowed: true });
      expect(await scanWithRole('admin')).toMatchObject({ caller: 'scan', allowed: false });
    } finally {
      await hub.admin.delete('clusters', 'eks');
    }
    const deniedResources = new Set(hub.takeIamDenials().map(({ resource }) => resource));
    expect([...deniedResources]).toEqual(['arn:aws:iam::111111111111:role/admin']);
  });
}
