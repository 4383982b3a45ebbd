import type { X509Certificate } from 'node:crypto';

/** What a request offers as proof of identity. The TLS layer has checked that the client holds the certificate's key. */
export interface PresentedCredentials {
  token?: string;
  certificate?: X509Certificate;
}

const BEARER_PREFIX = 'bearer ';

/** Returns the token of an `Authorization` header, or undefined for another scheme or an empty token. */
export function parseBearerToken(header?: string | null): string | undefined {
  if (header?.slice(0, BEARER_PREFIX.length).toLowerCase() !== BEARER_PREFIX) return undefined;
  return header.slice(BEARER_PREFIX.length).trim() || undefined;
}
