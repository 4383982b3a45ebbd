import assert from 'node:assert';
import pMap from 'p-map';
import { REVIEW_PATH } from '../../../shared/domain/reviews/protocol.ts';
import type { LabCluster } from '../../lab/cluster.ts';
import { buildClusterRoleBinding, buildGroup } from '../../lab/rbac-objects.ts';
import type { TokenIssuer } from '../../lab/token-issuer.ts';
import { assertReview, runWithRbacChanges } from '../harness/fleet-hub.ts';
import { runLoad } from '../harness/load.ts';
import type { BenchContext } from '../harness/row.ts';
import { type ReviewDeployment, sendReview, signCallerTokens } from './deployment.ts';

const CALLER_COUNT = 1000;

/** Returns the rate at which one API server serves SelfSubjectAccessReviews for the same callers. */
async function measureApiServerRate(cluster: LabCluster, tokens: string[], seconds: number): Promise<number> {
  await cluster.applyObjects(buildClusterRoleBinding('everyone', 'view', [buildGroup('system:authenticated')]));
  const path = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';
  const body = { spec: { resourceAttributes: { verb: 'list', resource: 'pods' } } };
  await pMap(tokens, (token) => cluster.callApi(path, { token, body }), { concurrency: 16 });
  const requests = tokens.map((token) => ({ path, token, body }));
  const assertBody = (text: string) => assert(JSON.parse(text).status.allowed);
  return (await runLoad({ url: cluster.url, requests, seconds, expectedStatus: 201, assertBody })).perSecond;
}

export async function measureWarm(
  bench: BenchContext,
  deployment: ReviewDeployment,
  issuer: TokenIssuer,
  cluster: LabCluster,
): Promise<void> {
  const { fleet } = deployment;
  const tokens = await signCallerTokens(issuer, fleet, CALLER_COUNT);
  const apiServerRate = await measureApiServerRate(cluster, tokens, bench.seconds);
  const baseline = { name: "one API server's access reviews", value: apiServerRate };

  const instance = await deployment.startReviewProcess();
  await pMap(tokens, (token) => sendReview(instance, token), { concurrency: 8 });
  const runReviewLoad = (loadTokens: string[], seconds: number) =>
    runWithRbacChanges(deployment, bench.seed, () =>
      runLoad({
        url: instance.url,
        requests: loadTokens.map((token) => ({ path: REVIEW_PATH, token, body: {} })),
        seconds,
        expectedStatus: 201,
        assertBody: (text) => assertReview(fleet, text),
      }),
    );

  const { perSecond } = await runReviewLoad(tokens, bench.seconds);
  bench.reportResult({
    label: 'Warm, RBAC changing',
    value: perSecond,
    unit: 'a second',
    baseline,
    target: { atLeast: 2 },
  });

  // A new token is slower to verify than a cached one, so twice the measured rate gives enough tokens.
  const seconds = Math.min(bench.seconds, 5);
  const uniqueTokens = await signCallerTokens(issuer, fleet, Math.ceil(Math.max(2 * perSecond, 1000) * seconds));
  const uniqueTokenLoad = await runReviewLoad(uniqueTokens, seconds);
  assert(uniqueTokenLoad.responseCount <= uniqueTokens.length, 'some tokens were sent twice');
  bench.reportResult({
    label: 'Warm, tokens that never repeat',
    value: uniqueTokenLoad.perSecond,
    unit: 'a second',
    baseline,
  });
  await instance.stop();
}
