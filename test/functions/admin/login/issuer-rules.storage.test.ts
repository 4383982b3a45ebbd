import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { createCa } from '../../../lab/certificates.ts';
import { startTestHub } from '../../../lab/hub.ts';
import { buildClusterManifest, buildIssuerResource, buildRbacList } from '../../../lab/manifests.ts';
import {
  buildClusterRole,
  buildClusterRoleBinding,
  buildRule,
  buildServiceAccount,
} from '../../../lab/rbac-objects.ts';
import { createSigningKey, startTokenIssuer } from '../../../lab/token-issuer.ts';

let hub;

const applyManifests = (...manifests) => hub.admin.apply(manifests);

function buildIssuer(name, host, audiences, overrides = {}) {
  return buildIssuerResource(name, { issuerURL: `https://${host}`, audiences, ...overrides });
}

async function startIssuerForTest() {
  const issuer = await startTokenIssuer();
  onTestFinished(issuer.stop);
  return issuer;
}

beforeAll(async () => {
  hub = await startTestHub();
});
afterAll(() => hub.stop());

test('issuers whose tokens would be ambiguous are rejected, whether one is stored or both are in the request', async () => {
  await applyManifests(buildIssuer('a', 'one.example', ['x']));
  await expect(applyManifests(buildIssuer('b', 'one.example', ['x']))).rejects.toThrow('issuers b and a share');

  const sameAudience = [buildIssuer('c', 'two.example', ['x']), buildIssuer('d', 'two.example', ['x'])];
  await expect(applyManifests(...sameAudience)).rejects.toThrow('issuers c and d share');

  const jwks = { keys: [(await createSigningKey('ES256')).jwk] };
  const sameKey = [buildIssuer('e', 'two.example', ['x'], { jwks }), buildIssuer('f', 'two.example', ['y'], { jwks })];
  await expect(applyManifests(...sameKey)).rejects.toThrow('a signing key');
});

test('two issuers can swap audiences in one request', async () => {
  const issuer = await startIssuerForTest();
  const client = hub.createClient(await issuer.signToken({ aud: 'x' }));

  await applyManifests(
    issuer.buildManifest('g', { audiences: ['x'] }),
    issuer.buildManifest('h', { audiences: ['y'] }),
  );
  expect((await client.whoami()).issuer).toBe('g');
  await applyManifests(
    issuer.buildManifest('g', { audiences: ['y'] }),
    issuer.buildManifest('h', { audiences: ['x'] }),
  );
  expect((await client.whoami()).issuer).toBe('h');
});

test("a cluster's client ID cannot become an audience of the hub", async () => {
  const applyIssuer = (audiences) => applyManifests(buildIssuer('i', 'three.example', audiences));
  const identities = [{ issuer: 'i', login: { oidc: { clientID: 'kubernetes' } } }];
  await applyManifests(buildClusterManifest('prod', { identities }));

  await expect(applyIssuer(['kubernetes'])).rejects.toThrow('to the cluster prod');
  await applyIssuer(['fleetgate']);
  await expect(applyIssuer(['fleetgate', 'kubernetes'])).rejects.toThrow('to the cluster prod');
});

test('an issuer is listed for sign-in only while it has a clientID', async () => {
  const { cert } = await createCa();
  const signInFields = { clientID: 'cli', scopes: ['groups'], caBundle: btoa(cert), requiredClaims: { hd: 'a' } };
  const [{ warnings }] = await applyManifests(buildIssuer('j', 'four.example', ['x'], signInFields));
  expect(warnings).toEqual([expect.stringContaining('audience cli, which is not in audiences')]);
  expect(await hub.admin.loginIssuers()).toEqual([
    {
      name: 'j',
      issuerURL: 'https://four.example',
      clientID: 'cli',
      scopes: ['openid', 'groups'],
      tokenType: 'id',
      audiences: ['x'],
      caBundle: cert,
    },
  ]);

  await applyManifests(buildIssuer('j', 'four.example', ['x']));
  expect(await hub.admin.loginIssuers()).toEqual([]);
});

test("the hub's own issuer name is reserved", async () => {
  await expect(applyManifests(buildIssuer('fleetgate', 'five.example', ['x']))).rejects.toThrow('is reserved');
});

test("a pushed cluster is reindexed for its ServiceAccounts when their issuer's type becomes kubernetes", async () => {
  const issuer = await startIssuerForTest();
  await applyManifests(
    issuer.buildManifest('edge'),
    buildClusterManifest('edge', { identities: [{ issuer: 'edge' }] }),
  );
  const objects = [
    buildClusterRole('view', [buildRule(['list'], ['pods'])]),
    buildClusterRoleBinding('web', 'view', [buildServiceAccount('web', 'app')]),
  ];
  await hub.admin.putSnapshot('edge', buildRbacList(objects));

  await applyManifests(issuer.buildManifest('edge', { type: 'kubernetes' }));
  const workload = hub.createClient(await issuer.signToken({ sub: 'system:serviceaccount:app:web' }));
  await expect.poll(() => workload.clusters()).toMatchObject([{ clusterName: 'edge' }]);
});
