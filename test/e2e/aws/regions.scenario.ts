import { beforeAll, beforeEach, expect, test } from 'vitest';
import { REVIEW_PATH } from '../../../shared/domain/reviews/protocol.ts';
import { HEARTBEAT_KEY } from '../../../shared/platform/lambda/heartbeat.ts';
import { createRandom } from '../../lab/random.ts';
import { sendRequest } from '../../lab/request.ts';
import { buildCloudFrontEvent } from './harness/events.ts';
import { REPLICA_REGION } from './harness/production.ts';
import { createReplication } from './harness/replication.ts';
import { bindViewRole, getReviewedNamespaces, sendReview } from './harness/reviews.ts';

const FORWARDED_TO_ORIGIN = 'forwarded to the origin';

const isChangeLogItem = (change) => change.key.includes('#changes');

const REPLICATION_ORDERS = [
  {
    order: 'change-log-first',
    reorderChanges: (changes) => changes.toSorted((a, b) => isChangeLogItem(b) - isChangeLogItem(a)),
  },
  { order: 'reverse', reorderChanges: (changes) => changes.toReversed() },
  { order: 'random', reorderChanges: (changes) => createRandom(7).sampleItems(changes, changes.length) },
];

function buildReviewRequest(token, spec = {}, headers = {}) {
  return {
    method: 'POST',
    url: REVIEW_PATH,
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...headers },
    body: JSON.stringify({ spec }),
  };
}

export function defineRegionTests(fixture) {
  let replication;

  async function replicateHeartbeat() {
    await fixture.hub.lambdas.scan.invoke({ action: 'heartbeat' });
    await replication.replicateChanges();
  }

  /** Starts a gateway in the replica region whose functions have empty caches, and returns its URL. */
  function startReplicaGateway() {
    const { replicaStack, createStackLambda } = fixture.production;
    return fixture.hub.startGateway({
      review: createStackLambda(replicaStack, 'review'),
      broker: createStackLambda(replicaStack, 'broker'),
    });
  }

  /** Returns a function that sends a request to the edge function in `region`, as CloudFront would. */
  function createEdgeClient(region) {
    const { edgeStack, createStackLambda } = fixture.production;
    expect(edgeStack.functions['review-edge'].Environment).toBeUndefined();
    const lambda = createStackLambda(edgeStack, 'review-edge', { AWS_REGION: region });
    const [distribution] = edgeStack.getResources('AWS::CloudFront::Distribution');
    const { OriginCustomHeaders } = distribution.DistributionConfig.Origins[0];
    const customHeaders = Object.fromEntries(
      OriginCustomHeaders.map(({ HeaderName, HeaderValue }) => [HeaderName, HeaderValue]),
    );
    return async (request) => {
      const result = await lambda.invoke(buildCloudFrontEvent(request, customHeaders));
      if (result.uri) return FORWARDED_TO_ORIGIN;
      expect(result.headers['content-length']).toBeUndefined();
      return { status: Number(result.status), text: result.body };
    };
  }

  beforeAll(async () => {
    const { hub } = fixture;
    replication = await createReplication(hub.aws, hub.outputs.HubTable, REPLICA_REGION);
  });
  beforeEach(replicateHeartbeat);

  test.each(REPLICATION_ORDERS)(
    'a replica that receives delayed writes in $order order converges to the result of the home region',
    async ({ order, reorderChanges }) => {
      const { hub, cluster } = fixture;
      const username = `eve-${order}`;
      const token = await hub.issuer.signToken({ sub: username });
      const revokedNamespace = `revoked-${order}`;
      const retainedNamespace = `retained-${order}`;
      const revokedBinding = await bindViewRole(cluster, username, revokedNamespace);
      await hub.admin.reconcile('prod');
      await replication.replicateChanges();
      const warmUrl = await startReplicaGateway();
      await expect.poll(() => getReviewedNamespaces(warmUrl, token)).toContain(revokedNamespace);

      await bindViewRole(cluster, username, retainedNamespace);
      await hub.admin.reconcile('prod');
      const changes = await replication.captureChanges();
      await cluster.deleteObjects(revokedBinding);
      await hub.admin.reconcile('prod');
      changes.push(...(await replication.captureChanges()));

      // A new instance starts from the change log as it finds it, and fills its cache from a partly replicated table.
      const coldUrl = await startReplicaGateway();
      for (const change of reorderChanges(changes)) {
        await replication.applyChange(change);
        if (!isChangeLogItem(change)) {
          await Promise.all([sendReview(warmUrl, { token }), sendReview(coldUrl, { token })]);
        } else if (order !== 'change-log-first') {
          await sendReview(coldUrl, { token });
        }
      }
      for (const url of [hub.url, warmUrl, coldUrl]) {
        await expect.poll(() => getReviewedNamespaces(url, token)).toEqual([retainedNamespace]);
      }
    },
  );

  test('the edge returns the same responses as the region, from the home table and from a replica', async () => {
    const { hub, cluster } = fixture;
    const token = await hub.issuer.signToken({ sub: 'eli' });
    await bindViewRole(cluster, 'eli', 'edge');
    await hub.admin.reconcile('prod');
    await replication.replicateChanges();
    await expect.poll(() => getReviewedNamespaces(hub.url, token)).toEqual(['edge']);

    const requests = [
      buildReviewRequest(token),
      buildReviewRequest(token, { resourceAttributes: { verb: 'delete', resource: 'pods' } }),
      buildReviewRequest(token, { labelSelector: 'env in (' }),
      buildReviewRequest('wrong'),
      buildReviewRequest(token, {}, { 'impersonate-user': 'ada' }),
      { method: 'GET', url: '/apis?timeout=32s', headers: {} },
      { method: 'GET', url: '/apis/none', headers: { 'x-workload-token': 'token' } },
    ];
    const regionalResponses = [];
    for (const { url, ...options } of requests) {
      const { status, text } = await sendRequest(hub.url + url, options);
      regionalResponses.push({ status, text });
    }
    expect(regionalResponses.map(({ status }) => status)).toEqual([201, 201, 400, 401, 403, 200, 400]);

    const edgeLocations = [
      { edgeRegion: 'us-east-2', expectedTableRegion: hub.stack.region },
      { edgeRegion: 'eu-central-1', expectedTableRegion: REPLICA_REGION },
    ];
    for (const { edgeRegion, expectedTableRegion } of edgeLocations) {
      const sendToEdge = createEdgeClient(edgeRegion);
      const firstDecisionIndex = hub.iamDecisions.length;
      for (const [index, request] of requests.entries()) {
        expect(await sendToEdge(request)).toEqual(regionalResponses[index]);
      }
      const accessedRegions = hub.iamDecisions
        .slice(firstDecisionIndex)
        .filter(({ caller }) => caller.startsWith('review-edge@'))
        .map(({ resource }) => resource.split(':')[3]);
      expect(new Set(accessedRegions)).toEqual(new Set([expectedTableRegion]));
    }
  });

  test('when the heartbeat is three minutes old, a replica returns 503 and the edge forwards to its origin', async () => {
    const { hub } = fixture;
    const token = await hub.issuer.signToken({ sub: 'eve' });
    await hub.table.put({ ...HEARTBEAT_KEY, value: Date.now() - 180_000 });
    await replication.replicateChanges();
    const url = await startReplicaGateway();
    const secretRequest = { headers: { 'x-workload-token': token }, body: { remoteRef: { key: 'db' } } };
    const unavailable = {
      status: 503,
      body: { message: expect.stringContaining('has not heard from the home region') },
    };
    expect(await sendReview(url, { token })).toMatchObject(unavailable);
    expect(await sendRequest(`${url}/secretstore/vault/secrets/db`, secretRequest)).toMatchObject(unavailable);
    const sendToEdge = createEdgeClient(REPLICA_REGION);
    expect(await sendToEdge(buildReviewRequest(token))).toBe(FORWARDED_TO_ORIGIN);

    await replicateHeartbeat();
    expect((await sendReview(url, { token })).status).toBe(201);
  });
}
