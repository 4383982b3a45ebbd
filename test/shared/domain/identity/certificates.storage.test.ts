import { X509Certificate } from 'node:crypto';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { createCa } from '../../../lab/certificates.ts';
import { buildX509IssuerManifest } from './issuers.ts';
import { getOutcome, startTrustTable } from './trust-table.ts';

let trust;
let authenticate;
let ca;

beforeAll(async () => {
  trust = await startTrustTable();
  authenticate = trust.createVerifier();
  ca = await createCa({ commonName: 'kubernetes' });
});
beforeEach(async () => {
  await trust.applyIssuer(buildX509IssuerManifest('staff', ca));
});
afterAll(() => trust.stop());

async function verifyCertificate(issued) {
  return authenticate(undefined, new X509Certificate((await issued).cert));
}

test('the common name is the user, and the organizations are the groups', async () => {
  const issued = ca.issueClient({ commonName: 'Zoë, O=admins', organizations: ['a+b', 'system:masters', 'ops'] });
  expect(await verifyCertificate(issued)).toMatchObject({
    issuer: 'staff',
    username: 'Zoë, O=admins',
    groups: ['a+b', 'ops', 'system:authenticated'],
  });
});

test.each([
  [
    'an expired certificate',
    () => ca.issueClient({ notAfter: new Date(Date.now() - 1000) }),
    '401 certificate-expired',
  ],
  ['a server certificate', () => ca.issueServer(), '401 certificate-usage'],
  ['a system: name', () => ca.issueClient({ commonName: 'system:admin' }), '401 reserved-username'],
  ['a request with no certificate', undefined, '401 no-credential'],
])('rejects %s', async (_description, issueCertificate, expected) => {
  expect(await getOutcome(issueCertificate ? verifyCertificate(issueCertificate()) : authenticate(undefined))).toBe(
    expected,
  );
});

test('CAs with the same name are distinguished by their keys', async () => {
  const otherCa = await createCa({ commonName: 'kubernetes' });
  const issued = await otherCa.issueClient({ commonName: 'bob' });
  expect(await getOutcome(verifyCertificate(issued))).toBe('401 untrusted-certificate');
  const deleteIssuer = await trust.applyIssuer(buildX509IssuerManifest('partners', otherCa));
  expect((await verifyCertificate(issued)).issuer).toBe('partners');
  await deleteIssuer();
  expect(await getOutcome(verifyCertificate(issued))).toBe('401 untrusted-certificate');
});

test('an intermediate CA in the bundle is trusted until it expires', async () => {
  const root = await createCa();
  const current = await root.issueIntermediate();
  const expired = await root.issueIntermediate({ notAfter: new Date() });
  await trust.applyIssuer(buildX509IssuerManifest('chain', root, current, expired));
  expect(await getOutcome(verifyCertificate(current.issueClient({})))).toBe('accepted');
  expect(await getOutcome(verifyCertificate(expired.issueClient({})))).toBe('401 untrusted-certificate');
});

test('a valid certificate does not override an invalid token, and its fingerprint is not a token', async () => {
  const certificate = new X509Certificate((await ca.issueClient({})).cert);
  await authenticate(undefined, certificate);
  expect(await getOutcome(authenticate(certificate.fingerprint256, certificate))).toBe('401 token-malformed');
});
