import type { X509Certificate } from 'node:crypto';
import type { CachedReader } from '../../platform/cache/table-cache.ts';
import { parseCaBundle } from '../../platform/outbound/ca-bundle.ts';
import { type Caller, createUnauthorizedError } from './caller.ts';
import { buildExternalCaller, toStringList } from './claims.ts';
import type { TrustDomain, TrustedIssuer } from './trust.ts';
import { findIssuersByCa } from './trust-repository.ts';

const CLIENT_AUTH_USAGE_OID = '1.3.6.1.5.5.7.3.2';
const ANY_USAGE_OID = '2.5.29.37.0';

/** As in Kubernetes, the common name is the username and the organizations are the groups. */
export async function verifyCertificate(
  certificate: X509Certificate,
  reader: CachedReader,
  trustDomain: TrustDomain,
): Promise<Caller> {
  const issuers = await findIssuersByCa(reader, trustDomain, certificate.issuer);
  const now = reader.clock.now();
  const { issuer, ca } = selectSigner(certificate, issuers, now);
  if (!isWithinValidity(certificate, now)) {
    throw createUnauthorizedError('certificate-expired', 'the client certificate has expired or is not valid yet');
  }

  const { subject, ext_key_usage: usages = [ANY_USAGE_OID] } = certificate.toLegacyObject();
  if (!usages.includes(CLIENT_AUTH_USAGE_OID) && !usages.includes(ANY_USAGE_OID)) {
    throw createUnauthorizedError('certificate-usage', 'the certificate is not for client authentication');
  }
  const commonNames = toStringList(subject?.CN);
  const username = commonNames[0];
  if (!username || commonNames[1]) {
    throw createUnauthorizedError('no-username', 'the client certificate must have one common name');
  }

  const expiresAt = Math.min(Date.parse(certificate.validTo), Date.parse(ca.validTo));
  reader.limitExpiry(expiresAt);
  return { ...buildExternalCaller(issuer, username, toStringList(subject.O)), expiresAt };
}

/** Returns the issuer and the CA that signed `certificate`. Throws unless exactly one of `issuers` did. */
function selectSigner(certificate: X509Certificate, issuers: TrustedIssuer[], now: number) {
  const signers = issuers.flatMap((issuer) => {
    const ca = findSigningCa(certificate, issuer, now);
    return ca ? [{ issuer, ca }] : [];
  });
  const signer = signers[0];
  if (!signer) {
    const message = 'no x509 issuer has a current CA that signed the certificate';
    throw createUnauthorizedError('untrusted-certificate', message);
  }
  if (signers.length > 1) {
    throw createUnauthorizedError('ambiguous-issuer', 'the client certificate matches two issuers');
  }
  return signer;
}

/** A gateway forwards no chain, so the CA that signed `certificate` must itself be in the issuer's `caBundle`. */
function findSigningCa(certificate: X509Certificate, { caBundle = '' }: TrustedIssuer, now: number) {
  return parseCaBundle(caBundle).find(
    (ca) => ca.ca && isWithinValidity(ca, now) && certificate.checkIssued(ca) && certificate.verify(ca.publicKey),
  );
}

function isWithinValidity({ validFrom, validTo }: X509Certificate, now: number): boolean {
  return Date.parse(validFrom) <= now && now < Date.parse(validTo);
}
