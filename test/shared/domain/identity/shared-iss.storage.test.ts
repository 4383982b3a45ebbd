import { SignJWT } from 'jose';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { findTrustConflict } from '../../../../shared/domain/identity/trust-conflict.ts';
import { buildTrustIndexEntries, findConflictCandidates } from '../../../../shared/domain/identity/trust-repository.ts';
import { createSigningKey } from '../../../lab/token-issuer.ts';
import { buildIssuerManifest, parseTrustedIssuer, startIssuer } from './issuers.ts';
import { getOutcome, startTrustTable } from './trust-table.ts';

let trust;
beforeAll(async () => {
  trust = await startTrustTable();
});
afterAll(() => trust.stop());

/** Creates the Issuer manifest of a cluster with an inline key, and a token that the key has signed. */
async function createClusterIssuer(name, issuerURL, jwkOverrides = {}) {
  const { privateKey, jwk } = await createSigningKey('ES256');
  const spec = {
    type: 'kubernetes',
    issuerURL,
    audiences: ['fleetgate'],
    jwks: { keys: [{ ...jwk, ...jwkOverrides }] },
  };
  const token = await new SignJWT({
    iss: issuerURL,
    aud: ['fleetgate'],
    sub: 'system:serviceaccount:default:web',
    exp: 2 ** 32,
  })
    .setProtectedHeader({ alg: 'ES256', kid: spec.jwks.keys[0].kid })
    .sign(privateKey);
  return { spec, manifest: buildIssuerManifest(name, spec), token };
}

test('among 300 clusters with one iss, the issuer of a token is found in one round of reads', async () => {
  const names = Array.from({ length: 300 }, (_, index) => `c${index}`);
  const clusters = await Promise.all(names.map((name) => createClusterIssuer(name, 'https://many.example')));
  const entries = clusters.flatMap(({ manifest }) => buildTrustIndexEntries('spec', parseTrustedIssuer(manifest)));
  await trust.table.write({ put: entries });
  onTestFinished(() => trust.table.write({ delete: entries }));

  // The issuer takes two reads and the change log takes one. The table responds only after it has received all three.
  let requestCount = 0;
  const forwardAfterAllRequests = async (_call, forward) => {
    requestCount += 1;
    await expect.poll(() => requestCount).toBe(3);
    return forward();
  };
  expect(
    (await trust.db.runWithInterceptor(forwardAfterAllRequests, () => trust.createVerifier()(clusters[299].token)))
      .issuer,
  ).toBe('c299');
  expect((await trust.db.measureUsage(() => trust.createVerifier()(clusters[0].token))).readUnits).toBe(3);

  const untrusted = await createClusterIssuer('untrusted', 'https://many.example');
  const rejection = await trust.db.measureUsage(() => getOutcome(trust.createVerifier()(untrusted.token)));
  expect(rejection.result).toBe('401 unknown-key');
  expect(rejection.readUnits).toBeLessThan(10);
});

test.each(['key-1', undefined])(
  'clusters whose keys all have the id %s are distinguished by signature',
  async (kid) => {
    const clusters = await Promise.all(
      ['a', 'b'].map((name) => createClusterIssuer(name, `https://${kid}.example`, { kid })),
    );
    for (const { manifest } of clusters) await trust.applyIssuer(manifest);
    const callers = await Promise.all(clusters.map(({ token }) => trust.createVerifier()(token)));
    expect(callers.map(({ issuer }) => issuer)).toEqual(['a', 'b']);
  },
);

test('issuers with published keys are distinguished by audience, and a token for both is rejected', async () => {
  const issuer = await startIssuer();
  for (const name of ['staff', 'robots']) await trust.applyIssuer(issuer.buildManifest(name, { audiences: [name] }));
  expect((await trust.createVerifier()(issuer.signToken({ aud: 'robots' }))).issuer).toBe('robots');
  expect(await getOutcome(trust.createVerifier()(issuer.signToken({ aud: ['staff', 'robots'] })))).toBe(
    '401 ambiguous-issuer',
  );
});

test('admission finds each issuer that could accept the same token', async () => {
  const issuerURL = 'https://conflicts.example';
  const first = await createClusterIssuer('first', issuerURL);
  const second = await createClusterIssuer('second', issuerURL);
  await trust.applyIssuer(first.manifest);
  await trust.applyIssuer(buildIssuerManifest('fetched', { issuerURL, audiences: ['a'], reviewAudiences: ['b'] }));
  const findConflict = async (name, spec) => {
    const issuer = parseTrustedIssuer(buildIssuerManifest(name, spec));
    return findTrustConflict(issuer, await findConflictCandidates(trust.table.reader, 'spec', issuer));
  };
  const renamedKey = { keys: [{ ...first.spec.jwks.keys[0], kid: 'renamed' }] };

  expect(await findConflict('first', first.spec)).toBeUndefined();
  expect(await findConflict('new', second.spec)).toBeUndefined();
  expect(await findConflict('new', { issuerURL, audiences: ['c'] })).toBeUndefined();
  expect(await findConflict('new', { ...second.spec, jwks: renamedKey, audiences: ['c'] })).toMatch(
    /first .* signing key/,
  );
  expect(await findConflict('new', { issuerURL, audiences: ['b'] })).toMatch(/fetched .* audience b/);
  expect(await findConflict('new', { issuerURL, audiences: ['fleetgate'] })).toMatch(/first .* audience fleetgate/);
  expect(await findConflict('new', { ...second.spec, audiences: ['a'] })).toMatch(/fetched .* audience a/);
});
