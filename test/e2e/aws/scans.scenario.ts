import { randomBytes } from 'node:crypto';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { writeKubeconfig } from '../../lab/kubectl.ts';
import { buildClusterRole, buildGroup, buildRoleBinding, buildRule } from '../../lab/rbac-objects.ts';
import { sendRequest } from '../../lab/request.ts';
import { addCluster, buildClusterResource, markClusterDue } from './harness/clusters.ts';
import { startRelay } from './harness/relay.ts';
import { bindViewRole, getReviewedNamespaces } from './harness/reviews.ts';

const LARGE_SNAPSHOT_BINDING_COUNT = 23_000;

function parseClusterNames(messageBodies) {
  return messageBodies.map((body) => JSON.parse(body).cluster).sort();
}

export function defineScanTests(fixture) {
  function deleteClusterAfterTest(name) {
    onTestFinished(async () => {
      await fixture.hub.admin.delete('clusters', name);
    });
  }

  // Each test starts with an empty queue, and with a full scan interval until `prod` is due.
  beforeEach(async () => {
    await fixture.hub.queue.drainMessages();
    await fixture.hub.admin.reconcile('prod');
  });

  test('a binding appears after the next scheduled scan, and its deletion after the following scan', async () => {
    const { hub, cluster } = fixture;
    const token = await hub.issuer.signToken({ sub: 'ada' });
    const binding = await bindViewRole(cluster, 'ada', 'payments');
    await hub.fireSchedule();
    expect(await hub.queue.drainMessages()).toEqual({ succeeded: [], failed: [] });
    expect(await getReviewedNamespaces(hub.url, token)).toEqual([]);

    await markClusterDue(hub, 'prod');
    // The second firing enqueues the cluster again, which simulates a duplicate delivery.
    await hub.fireSchedule();
    await hub.fireSchedule();
    expect(parseClusterNames((await hub.queue.drainMessages()).succeeded)).toEqual(['prod', 'prod']);
    await expect.poll(() => getReviewedNamespaces(hub.url, token)).toEqual(['payments']);

    await cluster.deleteObjects(binding);
    await markClusterDue(hub, 'prod');
    await hub.fireSchedule();
    await hub.queue.drainMessages();
    await expect.poll(() => getReviewedNamespaces(hub.url, token)).toEqual([]);
  });

  test('an invalid message fails without failing the other messages of its batch', async () => {
    const { hub } = fixture;
    await hub.queue.sendMessage('not a request');
    onTestFinished(async () => {
      await hub.queue.purgeMessages();
    });
    await markClusterDue(hub, 'prod');
    await hub.fireSchedule();
    const { succeeded, failed } = await hub.queue.drainMessages();
    expect(parseClusterNames(succeeded)).toEqual(['prod']);
    expect(failed).toEqual(['not a request']);
  });

  test('an unresponsive cluster delays no other, and a request for its sync run returns 202', async () => {
    const { hub, cluster } = fixture;
    const relay = hub.stopWithHub(await startRelay(cluster.url));
    const kubeconfig = writeKubeconfig({ server: relay.url, ca: cluster.ca, token: cluster.tokens.admin });
    await addCluster(hub, 'slow', ['--kubeconfig', kubeconfig, '--issuer', 'corp']);
    deleteClusterAfterTest('slow');
    await bindViewRole(cluster, 'bea', 'search');
    await markClusterDue(hub, 'slow');
    await markClusterDue(hub, 'prod');
    await hub.fireSchedule();

    const resumeRequests = relay.pauseRequests();
    const drainPromise = hub.queue.drainMessages();
    const token = await hub.issuer.signToken({ sub: 'bea' });
    const listReviewedClusters = async () =>
      (await hub.createApiClient(token).clusters()).map(({ clusterName }) => clusterName);
    await expect.poll(listReviewedClusters).toEqual(['prod']);
    resumeRequests();
    await drainPromise;
    await expect.poll(listReviewedClusters).toEqual(['prod', 'slow']);

    const resumeRequestsAgain = relay.pauseRequests();
    const adminOptions = { token: hub.adminToken };
    const acceptedResponse = await sendRequest(`${hub.url}/api/clusters/slow/reconcile`, {
      ...adminOptions,
      method: 'POST',
    });
    expect(acceptedResponse.status).toBe(202);
    resumeRequestsAgain();
    await expect
      .poll(() => sendRequest(hub.url + acceptedResponse.body.statusUrl, adminOptions))
      .toMatchObject({ status: 200, body: { status: { phase: 'Ready' } } });

    relay.stop();
    await markClusterDue(hub, 'slow');
    await hub.fireSchedule();
    expect((await hub.queue.drainMessages()).failed).toEqual([]);
    expect((await hub.admin.get('clusters', 'slow')).status.phase).toBe('Error');
    await markClusterDue(hub, 'slow');
    await hub.fireSchedule();
    expect(parseClusterNames((await hub.queue.drainMessages()).succeeded)).toEqual(['slow']);
  });

  test('a snapshot that exceeds the payload limits of the gateway and of Lambda is indexed completely', async () => {
    const { hub } = fixture;
    const spec = { mode: 'push', server: 'https://big.example.com', identities: [{ issuer: 'corp' }] };
    await hub.admin.put('clusters', buildClusterResource('big', spec));
    deleteClusterAfterTest('big');
    const bindings = Array.from({ length: LARGE_SNAPSHOT_BINDING_COUNT }, (_, index) => {
      const namespace = index === LARGE_SNAPSHOT_BINDING_COUNT - 1 ? 'last' : 'bulk';
      // Random names keep the snapshot large after compression.
      const name = randomBytes(180).toString('base64url');
      return buildRoleBinding(namespace, name, 'pods', [buildGroup('big')]);
    });
    const firstDecisionIndex = hub.iamDecisions.length;
    await hub.admin.putSnapshot('big', {
      kind: 'List',
      items: [buildClusterRole('pods', [buildRule(['list'], ['pods'])]), ...bindings],
    });

    const partitionKeys = hub.iamDecisions
      .slice(firstDecisionIndex)
      .flatMap(({ context }) => context?.['dynamodb:LeadingKeys'] ?? []);
    for (const prefix of ['spec#upload#', 'spec#staged#']) {
      expect(partitionKeys.some((pk) => pk.startsWith(prefix))).toBe(true);
    }
    const memberClient = hub.createApiClient(await hub.issuer.signToken({ sub: 'cy', groups: ['big'] }));
    await expect
      .poll(() => memberClient.clusters())
      .toMatchObject([{ clusterName: 'big', namespaces: ['bulk', 'last'] }]);
  });
}
