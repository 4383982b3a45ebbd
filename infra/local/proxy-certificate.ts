import 'reflect-metadata';
import { KeyObject, type webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const CA_NAME = 'CN=Fleetgate proxy CA';
const DAY_MS = 86_400_000;
const VALIDITY_MS = 3650 * DAY_MS;

/** The content of proxy-tls.json. Each field is PEM. */
export interface GeneratedCertificate {
  ca: string;
  cert: string;
  key: string;
}

/** Issues a certificate for `hosts` from a new CA. The CA's key is discarded, so the CA can never issue another. */
export async function generateCertificate(hosts: string[], now: number): Promise<GeneratedCertificate> {
  const [caKeys, serverKeys] = await Promise.all([generateKeyPair(), generateKeyPair()]);
  const commonFields = {
    issuer: CA_NAME,
    signingKey: caKeys.privateKey,
    signingAlgorithm: ALGORITHM,
    notBefore: new Date(now - DAY_MS),
    notAfter: new Date(now + VALIDITY_MS),
  };
  const caCertificate = await x509.X509CertificateGenerator.create({
    ...commonFields,
    subject: CA_NAME,
    publicKey: caKeys.publicKey,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(caKeys.publicKey),
    ],
  });
  const serverCertificate = await x509.X509CertificateGenerator.create({
    ...commonFields,
    subject: 'CN=Fleetgate proxy',
    publicKey: serverKeys.publicKey,
    extensions: [
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(hosts.map(toAlternativeName)),
      await x509.AuthorityKeyIdentifierExtension.create(caKeys.publicKey),
    ],
  });
  const serverKey = KeyObject.from(serverKeys.privateKey as webcrypto.CryptoKey);
  return {
    ca: `${caCertificate.toString('pem')}\n`,
    cert: `${serverCertificate.toString('pem')}\n`,
    key: serverKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}

function generateKeyPair() {
  return crypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
}

function toAlternativeName(host: string): x509.JsonGeneralName {
  return { type: isIP(host) ? 'ip' : 'dns', value: host };
}
