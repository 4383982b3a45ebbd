import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { startServer } from '../../../lab/servers.ts';
import { startIssuer } from './issuers.ts';
import { getOutcome, startTrustTable } from './trust-table.ts';

let trust;
beforeAll(async () => {
  trust = await startTrustTable();
});
afterAll(() => trust.stop());
const MINUTE_MS = 60_000;
const DISTANT_EXPIRY = { exp: 2 ** 32 };

function freezeTime() {
  if (!vi.isFakeTimers()) vi.useFakeTimers({ toFake: ['Date', 'performance'] });
}

function advanceTime(durationMs) {
  freezeTime();
  vi.advanceTimersByTime(durationMs);
}

afterEach(() => vi.useRealTimers());

describe('key discovery', () => {
  test('with a trailing slash, discovery has one slash and iss is compared exactly', async () => {
    const { issuer, verify } = await trust.startTrustedIssuer({}, { path: '/realm/' });
    expect(await getOutcome(verify(issuer.signToken()))).toBe('accepted');
    expect(await getOutcome(verify(issuer.signToken({ iss: issuer.url.slice(0, -1) })))).toBe('401 unknown-issuer');
  });

  test('a discovery document that names another issuer is rejected', async () => {
    const issuer = await startIssuer({ path: '/' });
    const issuerURL = issuer.url.slice(0, -1);
    await trust.applyIssuer(issuer.buildManifest('corp', { issuerURL }));
    await expect(trust.createVerifier()(issuer.signToken({ iss: issuerURL }))).rejects.toThrow(
      `names the issuer "${issuer.url}"`,
    );
  });

  test('a private CA must be in caBundle, which may be base64', async () => {
    const issuer = await startIssuer({ tls: true });
    const verify = trust.createVerifier();
    await trust.applyIssuer(issuer.buildManifest('corp', { caBundle: undefined }));
    await expect(verify(issuer.signToken())).rejects.toThrow('check caBundle');
    await trust.applyIssuer(issuer.buildManifest('corp', { caBundle: btoa(issuer.ca) }));
    expect(await getOutcome(verify(issuer.signToken()))).toBe('accepted');
  });

  test('a JWKS URL replaces discovery, and may list a key twice or an unusable key', async () => {
    const issuer = await startIssuer();
    const keys = [{ kty: 'RSA', use: 'enc', kid: 'x' }, ...issuer.getJwks().keys, ...issuer.getJwks().keys];
    const jwksServer = await startServer((_request, response) => response.end(JSON.stringify({ keys })));
    onTestFinished(jwksServer.stop);
    await trust.applyIssuer(issuer.buildManifest('corp', { jwksURL: jwksServer.url }));
    expect(await getOutcome(trust.createVerifier()(issuer.signToken()))).toBe('accepted');
    expect(issuer.requests).toEqual({ discovery: 0, jwks: 0 });
  });

  test('inline keys need no request, even for a token with no key id', async () => {
    const issuer = await startIssuer();
    await issuer.rotateKey({ keepOld: true });
    await trust.applyIssuer(issuer.buildManifest('corp', { jwks: JSON.stringify(issuer.getJwks()) }));
    expect(await getOutcome(trust.createVerifier()(issuer.signToken()))).toBe('accepted');
    expect(await getOutcome(trust.createVerifier()(issuer.signToken({}, { kid: undefined })))).toBe('accepted');
    expect(issuer.requests).toEqual({ discovery: 0, jwks: 0 });
  });
});

describe('rotation', () => {
  test('a new key is accepted immediately, and a cached token is rejected once its key is removed', async () => {
    const { issuer, verify } = await trust.startTrustedIssuer();
    const oldToken = await issuer.signToken();
    await verify(oldToken);
    await issuer.rotateKey();
    expect(await getOutcome(verify(issuer.signToken()))).toBe('accepted');
    expect(await getOutcome(verify(oldToken))).toBe('401 unknown-key');
  });

  test('a removed key is rejected within five minutes, even if no token triggers a fetch', async () => {
    const { issuer, verify } = await trust.startTrustedIssuer();
    const oldToken = await issuer.signToken();
    await verify(oldToken);
    await issuer.rotateKey();
    advanceTime(5 * MINUTE_MS);
    expect(await getOutcome(verify(oldToken))).toBe('401 unknown-key');
  });

  test('unknown key ids cause one fetch in five seconds', async () => {
    const { issuer, verify } = await trust.startTrustedIssuer();
    freezeTime();
    await verify(issuer.signToken());
    for (const expectedFetchCount of [2, 3]) {
      for (let kid = 0; kid < 20; kid++) {
        expect(await getOutcome(verify(issuer.signToken({}, { kid: `${kid}` })))).toBe('401 unknown-key');
      }
      expect(issuer.requests.jwks).toBe(expectedFetchCount);
      advanceTime(5000);
    }
  });
});

describe('outages', () => {
  test('a fetch that times out gives 503 to all concurrent requests, which share that fetch', async () => {
    const { issuer, verify } = await trust.startTrustedIssuer();
    issuer.setBehaviour('hang');
    const outcomes = Array.from({ length: 20 }, (_, sub) => getOutcome(verify(issuer.signToken({ sub: `${sub}` }))));
    expect(new Set(await Promise.all(outcomes))).toEqual(new Set(['503 issuer-unavailable']));
    expect(issuer.requests.discovery).toBe(1);
  });

  test('stale keys are used for an hour, and then the response is 503 until the issuer recovers', async () => {
    const { issuer, verify } = await trust.startTrustedIssuer();
    const token = await issuer.signToken(DISTANT_EXPIRY);
    freezeTime();
    await verify(token);
    issuer.setBehaviour('fail');

    advanceTime(59 * MINUTE_MS);
    expect(await getOutcome(verify(token))).toBe('accepted');
    expect(await getOutcome(verify(issuer.signToken({}, { kid: 'perhaps-new' })))).toBe('503 issuer-unavailable');
    expect(await getOutcome(verify(`${token.slice(0, -20)}${'A'.repeat(20)}`))).toBe('401 bad-signature');
    advanceTime(MINUTE_MS);
    expect(await getOutcome(verify(token))).toBe('503 issuer-unavailable');
    issuer.setBehaviour('respond');
    advanceTime(5000);
    expect(await getOutcome(verify(token))).toBe('accepted');
  });
});

describe('a cached token', () => {
  test('costs no read, and is rejected from the instant that it expires', async () => {
    const { issuer, verify } = await trust.startTrustedIssuer();
    freezeTime();
    const token = await issuer.signToken({ exp: Math.floor(Date.now() / 1000) + 10 });
    await verify(token);
    const caller = await verify(token);
    const measurement = await trust.db.measureUsage(() => verify(token));
    expect(measurement.result).toBe(caller);
    expect(measurement.calls).toBe(0);

    advanceTime(caller.expiresAt - Date.now() - 1);
    expect(await getOutcome(verify(token))).toBe('accepted');
    advanceTime(1);
    expect(await getOutcome(verify(token))).toBe('401 token-expired');
  });

  test('reflects a changed or deleted issuer immediately, and within five seconds on another instance', async () => {
    const { issuer, deleteIssuer, verify } = await trust.startTrustedIssuer();
    const verifyOnOtherInstance = trust.createVerifier({ isOtherInstance: true });
    const token = await issuer.signToken({ email: 'alice@example.com' });
    await Promise.all([verify(token), verifyOnOtherInstance(token)]);

    await trust.applyIssuer(issuer.buildManifest('corp', { claims: { username: 'email' } }));
    expect((await verify(token)).username).toBe('alice@example.com');
    advanceTime(5000);
    expect((await verifyOnOtherInstance(token)).username).toBe('alice@example.com');

    await deleteIssuer();
    expect(await getOutcome(verify(token))).toBe('401 unknown-issuer');
    advanceTime(5000);
    expect(await getOutcome(verifyOnOtherInstance(token))).toBe('401 unknown-issuer');
  });
});
