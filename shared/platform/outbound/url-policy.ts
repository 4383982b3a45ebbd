import { isIP } from 'node:net';
import { type AddressPolicy, isLoopbackAddress, validateAddress } from './address-policy.ts';

/** The URL parser tolerates spaces, backslashes and missing slashes, but a stored URL is compared as text. */
const STRICT_URL = /^[a-z]+:\/\/[^/\s\\][^\s\\]*$/i;
const CONTROL_CHARACTER = /\p{Cc}/u;

export function isLoopbackUrl(url: URL): boolean {
  const host = getBareHost(url);
  return host === 'localhost' || host.endsWith('.localhost') || isLoopbackAddress(host);
}

/**
 * Returns the reason why an admin may not point the hub at the URL `text`, as a phrase that follows the field's name.
 * The addresses of a host name can change, so the address guard validates those at each connection.
 */
export function validateOutboundUrl(text: string, policy: AddressPolicy): string | undefined {
  if (!STRICT_URL.test(text) || CONTROL_CHARACTER.test(text) || !URL.canParse(text)) {
    return 'must be a URL, such as https://example.com';
  }
  const url = new URL(text);
  const isLoopback = isLoopbackUrl(url);
  if (isLoopback && !policy.allowLoopback) return 'must not be a loopback address';
  if (url.protocol !== 'https:' && !(isLoopback && url.protocol === 'http:')) return 'must use https';
  if (url.username || url.password) return 'must not contain a user name or password';
  if (/[?#]/.test(text)) return 'must not have a query or a fragment';

  const host = getBareHost(url);
  const addressError = isIP(host) ? validateAddress(host, policy) : undefined;
  return addressError && `is not allowed: ${addressError}`;
}

/** Returns the host without the brackets of an IPv6 address, or the trailing dot of a fully qualified name. */
function getBareHost(url: URL): string {
  return url.hostname.replace(/^\[|\]$|\.$/g, '');
}
