import { expect, test } from 'vitest';
import { findTrustConflict } from '../../../../shared/domain/identity/trust-conflict.ts';
import { createCa } from '../../../lab/certificates.ts';
import { buildX509IssuerManifest, parseTrustedIssuer } from './issuers.ts';

test('two issuers may not share a CA', async () => {
  const ca = await createCa();
  const issuer = parseTrustedIssuer(buildX509IssuerManifest('a', ca));
  const otherIssuer = parseTrustedIssuer(buildX509IssuerManifest('b', ca));
  expect(findTrustConflict(issuer, [otherIssuer])).toContain('share a CA');
});
