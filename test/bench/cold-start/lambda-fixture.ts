import { join } from 'node:path';
import { REVIEW_PATH } from '../../../shared/domain/reviews/protocol.ts';
import { buildGatewayEvent } from '../../e2e/aws/harness/events.ts';
import { createLambda } from '../../e2e/aws/harness/lambda.ts';
import { startDynamoDb } from '../../lab/dynamodb.ts';
import { startTestHub } from '../../lab/hub.ts';
import { REPOSITORY_ROOT } from '../../lab/programs.ts';
import { buildClusterRole, buildRule } from '../../lab/rbac-objects.ts';
import { startTokenIssuer } from '../../lab/token-issuer.ts';
import { generateFleet } from '../harness/fleet.ts';
import type { BenchContext } from '../harness/row.ts';

export function getBundleDirectory(name) {
  return join(REPOSITORY_ROOT, 'dist/functions', name);
}

export function buildPostEvent(url, headers) {
  const request = { method: 'POST', url, headers: { 'content-type': 'application/json', ...headers }, body: '{}' };
  return buildGatewayEvent(request, 'hub.example.com');
}

/** Starts a table in which one caller can access twenty clusters, and on which the built functions can run. */
export async function startLambdaFixture({ seed, deferCleanup }: BenchContext) {
  const [database, issuer] = await Promise.all([startDynamoDb(), startTokenIssuer()]);
  deferCleanup(database.stop);
  deferCleanup(issuer.stop);
  const hub = await startTestHub({ dynamodbEndpoint: database.url, only: ['admin'] });
  deferCleanup(hub.stop);

  const fleet = generateFleet({ seed, clusters: 20 });
  const clusters = Array.from({ length: fleet.size }, (_, index) => fleet.buildCluster(index));
  const roles = ['view', 'edit', 'admin'].map((name) => buildClusterRole(name, [buildRule(['list'], ['pods', name])]));
  await hub.admin.apply([issuer.buildManifest(), ...clusters.map(({ manifest }) => manifest)]);
  for (const { name, bindings } of clusters) {
    await hub.admin.putSnapshot(name, { kind: 'List', items: [...roles, ...bindings] });
  }
  const { username: sub, groups, expectedClusters } = fleet.buildCaller(0);

  const environment = {
    FLEETGATE_TABLE: 'fleetgate',
    FLEETGATE_URL: 'https://hub.example.com',
    FLEETGATE_PROXY_URL: 'https://proxy.example.com',
    AWS_LAMBDA_FUNCTION_NAME: 'bench',
    AWS_REGION: 'us-east-1',
    AWS_ENDPOINT_URL: database.url,
    AWS_ACCESS_KEY_ID: 'test',
    AWS_SECRET_ACCESS_KEY: 'test',
    AWS_EC2_METADATA_DISABLED: 'true',
  };

  return {
    database,
    issuer,
    hub,
    expectedClusters,
    reviewEvent: buildPostEvent(REVIEW_PATH, { authorization: `Bearer ${await issuer.signToken({ sub, groups })}` }),
    createBundleLambda(directory, env = {}) {
      const lambda = createLambda({ directory, env: { ...environment, ...env }, timeoutSeconds: 60 });
      deferCleanup(lambda.stop);
      return lambda;
    },
  };
}
