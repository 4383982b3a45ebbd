import { exportSPKI, SignJWT, UnsecuredJWT } from 'jose';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseTrustedIssuer, startIssuer } from './issuers.ts';
import { getOutcome, startTrustTable } from './trust-table.ts';

let trust;
beforeAll(async () => {
  trust = await startTrustTable();
});
afterAll(() => trust.stop());

const getNowSeconds = () => Math.floor(Date.now() / 1000);

describe('claims', () => {
  test.each([
    ['one string', undefined, { groups: 'devs' }, ['devs']],
    ['a path', undefined, { groups: ['/team/sub'] }, ['/team/sub']],
    ['nested', 'realm_access.roles', { realm_access: { roles: ['a', 'b'] } }, ['a', 'b']],
    ['nested under a dotted name', 'access.my.app.roles', { access: { 'my.app': { roles: ['a'] } } }, ['a']],
    ['named with a colon', 'cognito:groups', { 'cognito:groups': ['a'] }, ['a']],
    ['named by a URL', 'https://example.com/groups', { 'https://example.com/groups': ['a'] }, ['a']],
    ['literal before nested', 'a.b', { 'a.b': ['x'], a: { b: ['y'] } }, ['x']],
    ['absent', 'constructor', {}, []],
    ['null', undefined, { groups: null }, []],
    ['repeated, or reserved', undefined, { groups: ['a', 'a', 'system:masters'] }, ['a']],
    ['roles, beside an overage of groups', 'roles', { roles: ['a'], _claim_names: { groups: 'src1' } }, ['a']],
  ])('groups: %s', async (_description, groups, claims, expected) => {
    const { issuer, verify } = await trust.startTrustedIssuer({ claims: { groups } });
    const caller = await verify(issuer.signToken(claims));
    expect(caller).toMatchObject({ issuer: 'corp', username: 'alice', groups: [...expected, 'system:authenticated'] });
  });

  test('an overage marker is an error that names it', async () => {
    const { issuer, verify } = await trust.startTrustedIssuer();
    await expect(verify(issuer.signToken({ _claim_names: { groups: 'src1' } }))).rejects.toThrow('_claim_names.groups');
  });

  test.each([
    [2000, 'accepted'],
    [2001, '401 too-many-groups'],
  ])('%i groups: %s', async (groupCount, expected) => {
    const { issuer, verify } = await trust.startTrustedIssuer();
    expect(
      await getOutcome(
        verify(issuer.signToken({ groups: Array.from({ length: groupCount }, (_, index) => `g${index}`) })),
      ),
    ).toBe(expected);
  });

  const emailSpec = { claims: { username: 'email' } };
  const twoAudiencesSpec = { audiences: ['fleetgate', 'other'] };
  const requiredClaimsSpec = { requiredClaims: { hd: ['a.example', 'b.example'], 'org.staff': true } };

  test.each([
    [emailSpec, { email: 'a@example.com' }, 'accepted'],
    [emailSpec, { email: 'a@example.com', email_verified: 'true' }, 'accepted'],
    [emailSpec, { email: 'a@example.com', email_verified: false }, '401 email-unverified'],
    [emailSpec, { email: 'a@example.com', email_verified: 'false' }, '401 email-unverified'],
    [emailSpec, {}, '401 no-username'],
    [{}, { email_verified: false }, 'accepted'],
    [{}, { sub: 'system:admin' }, '401 reserved-username'],
    [{}, { sub: 'system:serviceaccount:a:b' }, '401 reserved-username'],
    [{}, { groups: ['a', 7] }, '401 invalid-groups'],
    [{}, { hasgroups: true }, '401 groups-overage'],
    [{ type: 'kubernetes' }, { sub: 'system:node:a' }, '401 not-service-account'],
    [{ type: 'kubernetes' }, { sub: 'alice' }, '401 not-service-account'],
    [twoAudiencesSpec, { aud: 'other' }, 'accepted'],
    [twoAudiencesSpec, { aud: ['account', 'other'] }, 'accepted'],
    [twoAudiencesSpec, { aud: ['account'] }, '401 wrong-audience'],
    [twoAudiencesSpec, { aud: undefined }, '401 wrong-audience'],
    [twoAudiencesSpec, { aud: undefined, client_id: 'fleetgate' }, '401 wrong-audience'],
    [{ claims: { audience: 'client_id' } }, { aud: undefined, client_id: 'fleetgate' }, 'accepted'],
    [{ claims: { audience: 'azp' } }, { aud: 'account', azp: 'fleetgate' }, 'accepted'],
    [{ claims: { audience: 'azp' } }, { aud: 'fleetgate', azp: 'other' }, '401 wrong-audience'],
    [requiredClaimsSpec, { hd: 'b.example', org: { staff: true } }, 'accepted'],
    [requiredClaimsSpec, { hd: ['c.example', 'a.example'], org: { staff: true } }, 'accepted'],
    [requiredClaimsSpec, { hd: 'c.example', org: { staff: true } }, '401 required-claim'],
    [requiredClaimsSpec, { hd: 'a.example' }, '401 required-claim'],
    [{}, { iss: 'https://other.example' }, '401 unknown-issuer'],
    [{}, { exp: undefined }, '401 token-no-expiry'],
  ])('issuer %j, token %j: %s', async (spec, claims, expected) => {
    const { issuer, verify } = await trust.startTrustedIssuer(spec);
    expect(await getOutcome(verify(issuer.signToken(claims)))).toBe(expected);
  });

  test('a clock skew of one minute is allowed', async () => {
    const { issuer, verify } = await trust.startTrustedIssuer();
    const timeClaims = [
      { exp: getNowSeconds() - 20 },
      { exp: getNowSeconds() - 61 },
      { nbf: getNowSeconds() + 59 },
      { nbf: getNowSeconds() + 100 },
    ];
    expect(await Promise.all(timeClaims.map((claims) => getOutcome(verify(issuer.signToken(claims)))))).toEqual([
      'accepted',
      '401 token-expired',
      'accepted',
      '401 token-not-yet-valid',
    ]);
  });

  test("a cluster's token has the groups that its ServiceAccount implies, and no others", async () => {
    const { issuer, verify } = await trust.startTrustedIssuer({ type: 'kubernetes' });
    const { groups } = await verify(issuer.signToken({ sub: 'system:serviceaccount:app:web', groups: ['admins'] }));
    expect(groups).toEqual(['system:serviceaccounts', 'system:serviceaccounts:app', 'system:authenticated']);
  });
});

describe('signatures', () => {
  test.each(['RS256', 'PS384', 'ES512', 'EdDSA'])('%s is accepted', async (algorithm) => {
    const { issuer, verify } = await trust.startTrustedIssuer({}, { algorithm });
    expect(await getOutcome(verify(issuer.signToken()))).toBe('accepted');
  });

  test('none, HS256 under the public key, and modified claims are rejected', async () => {
    const { issuer, verify } = await trust.startTrustedIssuer({}, { algorithm: 'RS256' });
    const { publicKey, jwk } = issuer.getCurrentKey();
    const claims = { iss: issuer.url, aud: 'fleetgate', sub: 'root', exp: getNowSeconds() + 600 };
    const unsigned = new UnsecuredJWT(claims).encode();
    const hmac = new SignJWT(claims).setProtectedHeader({ alg: 'HS256', kid: jwk.kid });
    const [header, , signature] = (await issuer.signToken()).split('.');

    expect(await getOutcome(verify(unsigned))).toBe('401 token-algorithm');
    expect(await getOutcome(verify(hmac.sign(Buffer.from(await exportSPKI(publicKey)))))).toBe('401 token-algorithm');
    expect(await getOutcome(verify([header, unsigned.split('.')[1], signature].join('.')))).toBe('401 bad-signature');
  });

  test.each(['secret-text', 'a.b.c', '..', 'e30.e30.e30.e30.e30'])(
    '%s is rejected, and the error does not quote it',
    async (text) => {
      const error = await trust
        .createVerifier()(text)
        .catch((thrown) => thrown);
      expect(error).toMatchObject({ status: 401, reason: 'token-malformed' });
      expect(error.message).not.toContain(text);
    },
  );
});

describe('accepted audiences and trust domains', () => {
  test.each([
    ['fleetgate', 'accepted'],
    ['kubernetes', '401 review-only-audience'],
    [['fleetgate', 'kubernetes'], '401 review-only-audience'],
  ])('audience %j is accepted for reviews; for other requests: %s', async (aud, expected) => {
    const { issuer, verify } = await trust.startTrustedIssuer({ reviewAudiences: ['kubernetes'] });
    const token = await issuer.signToken({ aud });
    expect(await getOutcome(trust.createVerifier({ audienceField: 'reviewAudiences' })(token))).toBe('accepted');
    expect(await getOutcome(verify(token))).toBe(expected);
  });

  test('the broker and the other functions each trust only their own issuers', async () => {
    const { issuer: userIssuer, verify } = await trust.startTrustedIssuer();
    const workloadIssuer = await startIssuer();
    await trust.saveIssuer(
      { ...parseTrustedIssuer(workloadIssuer.buildManifest('ci')), type: undefined },
      'federation',
    );
    const verifyAsBroker = trust.createVerifier({ trustDomain: 'federation' });

    expect(await getOutcome(verifyAsBroker(userIssuer.signToken()))).toBe('401 unknown-issuer');
    expect(await getOutcome(verify(workloadIssuer.signToken()))).toBe('401 unknown-issuer');
    expect((await verifyAsBroker(workloadIssuer.signToken({ sub: 'repo:a/b' }))).issuerType).toBe('oidc');
    expect((await verifyAsBroker(workloadIssuer.signToken({ sub: 'system:serviceaccount:a:b' }))).issuerType).toBe(
      'kubernetes',
    );
  });
});
