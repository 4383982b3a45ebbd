import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startCluster } from '../../../lab/cluster.ts';
import { isToolMissing } from '../../../lab/programs.ts';
import { buildIssuerManifest } from './issuers.ts';
import { getOutcome, startTrustTable } from './trust-table.ts';

let trust;
beforeAll(async () => {
  trust = await startTrustTable();
});
afterAll(() => trust.stop());

/** The shared API servers do not fit, because their `serviceAccountIssuer` is fixed. */
async function startClusterWithIssuer(serviceAccountIssuer) {
  const cluster = await startCluster({ controllerManager: false, serviceAccountIssuer });
  onTestFinished(() => cluster.stop());
  return cluster;
}

describe.skipIf(isToolMissing('kubernetes'))('real API servers', () => {
  test('tokens with the same iss and sub resolve to their own cluster, by inline or published keys', async () => {
    const issuerURL = 'https://kubernetes.default.svc.cluster.local';
    const clusters = await Promise.all([startClusterWithIssuer(issuerURL), startClusterWithIssuer(issuerURL)]);
    const verify = trust.createVerifier();
    const spec = { type: 'kubernetes', issuerURL };

    for (const [index, cluster] of clusters.entries()) {
      await cluster.runKubectl(['create', 'serviceaccount', 'web']);
      const jwks = (await cluster.runKubectl(['get', '--raw', '/openid/v1/jwks'])).stdout;
      await trust.applyIssuer(buildIssuerManifest(`real-${index}`, { ...spec, audiences: ['fleetgate'], jwks }));
    }
    for (const [index, cluster] of clusters.entries()) {
      const token = await cluster.createServiceAccountToken('default', 'web', ['fleetgate']);
      const { status } = await cluster.callApi('/apis/authentication.k8s.io/v1/tokenreviews', {
        method: 'POST',
        body: { spec: { token, audiences: ['fleetgate'] } },
      });
      const { username, groups } = status.user;
      expect(await verify(token)).toMatchObject({ issuer: `real-${index}`, username, groups });
      expect(await getOutcome(verify(cluster.createServiceAccountToken('default', 'web', [issuerURL])))).toBe(
        '401 wrong-audience',
      );
    }

    const cluster = clusters[0];
    const publishedSpec = {
      ...spec,
      audiences: ['other'],
      jwksURL: `${cluster.url}/openid/v1/jwks`,
      caBundle: cluster.ca,
    };
    await trust.applyIssuer(buildIssuerManifest('published', publishedSpec));
    const token = await cluster.createServiceAccountToken('default', 'web', ['other']);
    await expect(verify(token)).rejects.toThrow(/answered 40[13]; allow anonymous reads/);
    await cluster.runKubectl([
      'create',
      'clusterrolebinding',
      'discovery',
      '--group=system:unauthenticated',
      '--clusterrole=system:service-account-issuer-discovery',
    ]);
    await expect.poll(async () => (await trust.createVerifier()(token)).issuer).toBe('published');
  });
});
