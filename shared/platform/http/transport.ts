import { randomUUID, type X509Certificate } from 'node:crypto';
import type { Context } from 'hono';
import { type PresentedCredentials, parseBearerToken } from './credentials.ts';

/** The properties of a request that only the listener knows. None comes from a header, which the client controls. */
export interface Transport {
  getRequestId(c: Context): string;
  /** Returns the client certificate, whose private key the client proved to hold in the TLS handshake. */
  getCertificate(c: Context): X509Certificate | undefined;
}

export const plainTransport: Transport = { getRequestId: () => randomUUID(), getCertificate: () => undefined };

export function getPresentedCredentials(c: Context, transport: Transport): PresentedCredentials {
  const token = parseBearerToken(c.req.header('authorization'));
  return token ? { token } : { certificate: transport.getCertificate(c) };
}
