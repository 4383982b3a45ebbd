import { isLoopbackUrl } from '../outbound/url-policy.ts';

/** A hub may call loopback addresses only when AWS itself is an emulator on loopback. */
export function isLoopbackAllowed(): boolean {
  const endpoint = process.env.AWS_ENDPOINT_URL ?? '';
  return URL.canParse(endpoint) && isLoopbackUrl(new URL(endpoint));
}
