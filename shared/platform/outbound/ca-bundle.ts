import { X509Certificate } from 'node:crypto';
import { FleetgateError } from '../errors/fleetgate-error.ts';

const CERTIFICATE_BLOCK = /-----BEGIN CERTIFICATE-----([^-]*)/g;
const MARKER_INSIDE_LINE = /[^\n]-----(BEGIN|END) /;

/** Returns the certificates of a bundle in PEM, or in base64 of PEM as in a kubeconfig. */
export function parseCaBundle(pemOrBase64: string): X509Certificate[] {
  const text = decodeBundle(pemOrBase64);
  if (text.includes('PRIVATE KEY-----')) {
    throw createBundleError('the CA bundle contains a private key; it must contain only certificates');
  }

  const encodedCertificates = Array.from(text.matchAll(CERTIFICATE_BLOCK), (match) => match[1] ?? '');
  if (encodedCertificates.length === 0) {
    throw createBundleError('the CA bundle holds no certificate; give PEM, or base64 of PEM');
  }
  return encodedCertificates.map((base64, index) => {
    try {
      return new X509Certificate(Buffer.from(base64, 'base64'));
    } catch {
      throw createBundleError(`certificate ${index + 1} of the CA bundle is truncated or malformed`);
    }
  });
}

/** Returns a bundle as canonical PEM, without its comments and original line endings. */
export function toCaBundlePem(pemOrBase64: string): string {
  return parseCaBundle(pemOrBase64).join('');
}

/** Returns the bundle unchanged, unless kubectl would skip a certificate whose marker does not start a line. */
export function normalizeForKubectl(pemOrBase64: string): string {
  return MARKER_INSIDE_LINE.test(decodeBundle(pemOrBase64)) ? toCaBundlePem(pemOrBase64) : pemOrBase64;
}

function decodeBundle(pemOrBase64: string): string {
  return pemOrBase64.includes('-----') ? pemOrBase64 : Buffer.from(pemOrBase64, 'base64').toString();
}

function createBundleError(message: string): FleetgateError {
  return new FleetgateError('Invalid', message, { reason: 'invalid-ca-bundle' });
}
