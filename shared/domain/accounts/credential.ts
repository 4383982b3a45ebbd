import { hash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Credential } from './schema.ts';

export interface StoredCredential extends Credential {
  tokenHash: string;
  /** An Issuer or a Cluster that is created again has a new uid, and so does not inherit the credential. */
  issuerUid?: string;
  clusterUid?: string;
}

/** The prefix distinguishes a hub credential from a JWT, and lets secret scanners find it. */
export const TOKEN_PREFIX = 'fgc_';
const TOKEN_PATTERN = /^fgc_([0-9a-f]{16})_[\w-]{43}$/;

/** The token has 256 random bits, so a fast hash is enough to protect it. */
export function mintToken(): { id: string; token: string; tokenHash: string } {
  const id = randomBytes(8).toString('hex');
  const token = `${TOKEN_PREFIX}${id}_${randomBytes(32).toString('base64url')}`;
  return { id, token, tokenHash: hash('sha256', token) };
}

export function parseCredentialId(token: string): string | undefined {
  return TOKEN_PATTERN.exec(token)?.[1];
}

export function matchesTokenHash(token: string, { tokenHash }: StoredCredential): boolean {
  return timingSafeEqual(hash('sha256', token, 'buffer'), Buffer.from(tokenHash, 'hex'));
}

export function toPublicCredential({ tokenHash, issuerUid, clusterUid, ...credential }: StoredCredential): Credential {
  return credential;
}
