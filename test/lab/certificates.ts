import 'reflect-metadata';
import { createPrivateKey, KeyObject, type webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';

const ECDSA_ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const RSA_ALGORITHM = {
  name: 'RSASSA-PKCS1-v1_5',
  modulusLength: 2048,
  publicExponent: Uint8Array.of(1, 0, 1),
  hash: 'SHA-256',
};
const DAY_MS = 86_400_000;

/** A certificate and its private key, both in PEM. */
export interface KeyPair {
  cert: string;
  key: string;
}

interface CertificateOptions {
  commonName?: string;
  organizations?: string[];
  notBefore?: Date;
  notAfter?: Date;
  /** An RSA certificate has the size of a real cluster's. The default, ECDSA, is faster to generate. */
  rsa?: boolean;
}

export interface CertificateAuthority extends KeyPair {
  /** The certificate is valid for `hosts`, which defaults to 127.0.0.1 and localhost. */
  issueServer(options?: CertificateOptions & { hosts?: string[] }): Promise<KeyPair>;
  issueClient(options: CertificateOptions): Promise<KeyPair>;
  issueIntermediate(options?: CertificateOptions): Promise<CertificateAuthority>;
}

async function importSigner({ cert, key }: KeyPair) {
  const keyObject = createPrivateKey(key);
  const algorithm = keyObject.asymmetricKeyType === 'rsa' ? RSA_ALGORITHM : ECDSA_ALGORITHM;
  const der = keyObject.export({ type: 'pkcs8', format: 'der' });
  return {
    name: new x509.X509Certificate(cert).subjectName,
    privateKey: await crypto.subtle.importKey('pkcs8', der, algorithm, false, ['sign']),
    algorithm,
  };
}

/** Without an `issuer`, the certificate is self-signed. */
async function createCertificate(
  options: CertificateOptions,
  extensions: x509.Extension[],
  issuer?: KeyPair,
): Promise<KeyPair> {
  const algorithm = options.rsa ? RSA_ALGORITHM : ECDSA_ALGORITHM;
  const { privateKey, publicKey } = await crypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const name = new x509.Name([
    ...(options.organizations ?? []).map((organization) => ({ O: [{ utf8String: organization }] })),
    { CN: [{ utf8String: options.commonName ?? 'lab' }] },
  ]);
  const signer = issuer ? await importSigner(issuer) : { name, privateKey, algorithm };
  const certificate = await x509.X509CertificateGenerator.create({
    subject: name,
    issuer: signer.name,
    notBefore: options.notBefore ?? new Date(Date.now() - DAY_MS),
    notAfter: options.notAfter ?? new Date(Date.now() + 365 * DAY_MS),
    publicKey,
    signingKey: signer.privateKey,
    signingAlgorithm: signer.algorithm,
    extensions: [...extensions, await x509.SubjectKeyIdentifierExtension.create(publicKey)],
  });
  const key = KeyObject.from(privateKey as webcrypto.CryptoKey).export({ type: 'pkcs8', format: 'pem' });
  return { cert: `${certificate.toString('pem')}\n`, key: key.toString() };
}

/** Returns the authority that signs with the certificate and key of an existing CA. */
export function loadCa(keyPair: KeyPair): CertificateAuthority {
  return {
    ...keyPair,
    issueServer({ hosts = ['127.0.0.1', 'localhost'], ...options } = {}) {
      const names = hosts.map((value) => ({ type: isIP(value) ? ('ip' as const) : ('dns' as const), value }));
      const extensions = [
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        new x509.SubjectAlternativeNameExtension(names),
      ];
      return createCertificate(options, extensions, keyPair);
    },
    issueClient(options) {
      const extensions = [new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth])];
      return createCertificate(options, extensions, keyPair);
    },
    issueIntermediate: (options) => createCa(options, keyPair),
  };
}

/** Creates a root CA, or an intermediate CA that `parent` signs. */
export async function createCa(options: CertificateOptions = {}, parent?: KeyPair): Promise<CertificateAuthority> {
  const commonName = `lab-ca-${crypto.randomUUID().slice(0, 8)}`;
  const extensions = [
    new x509.BasicConstraintsExtension(true, undefined, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.digitalSignature, true),
  ];
  return loadCa(await createCertificate({ commonName, ...options }, extensions, parent));
}
