import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { waitForAuthorizer } from './authorizer-sync.ts';
import { startClusterPool } from './cluster-pool.ts';
import { RBAC_PATH } from './kubernetes-api.ts';
import { startProcess } from './processes.ts';
import { isToolMissing } from './programs.ts';
import { buildClusterRoleBinding, buildUser } from './rbac-objects.ts';
import { leaseCluster } from './shared-cluster.ts';

/** Starts a pool that no other test file uses, so that the test knows which server the next lease gets. */
async function startPrivatePool() {
  const pool = await startClusterPool();
  vi.stubEnv('FLEETGATE_CLUSTER_POOL_URL', pool.url);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await pool.stop();
  });
}

/** Starts a process that leases a cluster and never ends the lease. */
async function startLeaseOwner() {
  const script = `
    import { leaseCluster } from ${JSON.stringify(join(import.meta.dirname, 'shared-cluster.ts'))};
    console.log('leased', (await leaseCluster()).url);
    setInterval(() => {}, 1000);`;
  const owner = startProcess(process.execPath, ['--import=tsx', '--input-type=module', '--eval', script]);
  const clusterUrl = await owner.waitUntilReady(() => /leased (\S+)\n/.exec(owner.getOutput())[1]);
  return { clusterUrl, kill: () => owner.stop('SIGKILL') };
}

describe.skipIf(isToolMissing('kubernetes'))('the pool of shared clusters', () => {
  test('reuses the server of a killed process, and resets it between leases', async () => {
    await startPrivatePool();
    const owner = await startLeaseOwner();
    await owner.kill();

    const firstLease = await leaseCluster();
    expect(firstLease.url).toBe(owner.clusterUrl);
    const finalizers = ['example.com/never-removed'];
    await firstLease.applyObjects(
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'leftover', finalizers } },
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'default', labels: { changed: 'true' } } },
      buildClusterRoleBinding('leftover', 'cluster-admin', [buildUser('bob')]),
    );
    await firstLease.callApi(`${RBAC_PATH}/clusterroles/system:basic-user`, { method: 'DELETE' });
    await waitForAuthorizer(firstLease);
    await firstLease.stop();

    const secondLease = await leaseCluster();
    expect(secondLease.url).toBe(owner.clusterUrl);
    expect(JSON.stringify(secondLease.readAuditEvents())).not.toContain('leftover');
    expect(await secondLease.isAllowed('bob', [], { verb: 'get', resource: 'secrets' })).toBe(false);
    expect((await secondLease.sendRequest('/api/v1/namespaces/leftover')).status).toBe(404);
    expect((await secondLease.callApi('/api/v1/namespaces/default')).metadata.labels).not.toHaveProperty('changed');
    expect((await secondLease.sendRequest(`${RBAC_PATH}/clusterroles/system:basic-user`)).status).toBe(200);
    expect(JSON.stringify(secondLease.readAuditEvents())).toContain('leftover');
  });
});
