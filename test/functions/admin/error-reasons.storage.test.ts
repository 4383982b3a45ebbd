/** Clients branch on an error's `reason`, so it must survive the response body and the typed client's parsing. */
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { HubError } from '../../../clients/api/index.ts';
import { errorResponseSchema } from '../../../shared/api/common.ts';
import { REVIEW_PATH } from '../../../shared/domain/reviews/protocol.ts';
import { startTestHub } from '../../lab/hub.ts';
import { buildClusterManifest, buildRbacList } from '../../lab/manifests.ts';
import { buildClusterRole } from '../../lab/rbac-objects.ts';
import { sendRequest } from '../../lab/request.ts';
import { startTokenIssuer } from '../../lab/token-issuer.ts';

const SNAPSHOT = buildRbacList([buildClusterRole('view', [])]);

let hub;
let issuer;

async function expectHubError(request, expectedFields) {
  await expect(request).rejects.toBeInstanceOf(HubError);
  await expect(request).rejects.toMatchObject(expectedFields);
}

beforeAll(async () => {
  [hub, issuer] = await Promise.all([startTestHub(), startTokenIssuer()]);
  await hub.admin.apply([issuer.buildManifest()]);
});
afterAll(() => Promise.all([hub.stop(), issuer.stop()]));

describe('an expired token', () => {
  const expectedFields = { status: 401, code: 'Unauthorized', reason: 'token-expired' };
  const signExpiredToken = () => issuer.signToken({ exp: Math.floor(Date.now() / 1000) - 3600 });

  test('has its reason through the admin API', async () => {
    await expectHubError(hub.createClient(await signExpiredToken()).whoami(), expectedFields);
  });

  test("has its reason through the review API, as the cause of a Status that keeps Kubernetes' own reason", async () => {
    const token = await signExpiredToken();
    await expectHubError(hub.createClient(token).review(), expectedFields);
    expect((await sendRequest(hub.url + REVIEW_PATH, { token, body: {} })).body).toMatchObject({
      kind: 'Status',
      code: 401,
      reason: 'Unauthorized',
      details: { causes: [{ reason: 'token-expired' }] },
    });
  });
});

test('a superseded snapshot has its reason, and the message that released clients match', async () => {
  await hub.admin.apply([buildClusterManifest('superseded')]);
  await hub.admin.putSnapshot('superseded', SNAPSHOT);
  await expectHubError(hub.admin.putSnapshot('superseded', SNAPSHOT, { takenAt: new Date(Date.now() - 60_000) }), {
    status: 409,
    code: 'Conflict',
    reason: 'pass-superseded',
    message: expect.stringContaining('newer snapshot'),
  });
});

test('a stale resourceVersion has its reason', async () => {
  const stale = await hub.admin.put('clusters', buildClusterManifest('stale'));
  await hub.admin.put('clusters', buildClusterManifest('stale', { displayName: 'Newer' }));
  await expectHubError(hub.admin.put('clusters', stale), { code: 'Conflict', reason: 'stale-resource-version' });
});

test('an error without a reason of its own has its code as the reason', async () => {
  await expectHubError(hub.admin.get('clusters', 'absent'), { status: 404, code: 'NotFound', reason: 'NotFound' });
});

describe('a rejected manifest', () => {
  const buildManifests = (identity) => [
    buildClusterManifest('valid'),
    buildClusterManifest('invalid', { identities: [identity] }),
  ];
  const inadmissibleIdentity = { issuer: 'corp', login: { oidc: { clientID: 'fleetgate' } } };

  function expectRejectedField(identity, field) {
    return expectHubError(hub.admin.apply(buildManifests(identity)), {
      status: 400,
      code: 'Invalid',
      problems: [{ index: 1, field, message: expect.stringContaining(`${field}: `) }],
    });
  }

  test('is in problems with the field that an admission hook rejects', async () => {
    await expectRejectedField(inadmissibleIdentity, 'spec.identities[0].login.oidc.clientID');
  });

  test('is in problems with the field that the schema rejects', async () => {
    await expectRejectedField({}, 'spec.identities[0].issuer');
  });

  test('gives a response body with only the fields of the declared error schema', async () => {
    const items = buildManifests(inadmissibleIdentity);
    const { body } = await sendRequest(`${hub.url}/api/apply`, { token: hub.adminToken, body: { items } });
    expect(errorResponseSchema.parse(body)).toEqual(body);
  });
});
