import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

export interface AddressPolicy {
  allowLoopback: boolean;
}

/** The instance metadata services that are outside the link-local ranges: AWS, Google, Alibaba, Azure and Oracle. */
const METADATA_RANGES = [
  'fd00:ec2::/32',
  'fd20:ce::254/128',
  '100.100.100.200/32',
  '168.63.129.16/32',
  '192.0.0.192/32',
].map((range) => ipaddr.parseCIDR(range));

/** The keys are the range names of ipaddr.js. */
const BLOCKED_RANGE_DESCRIPTIONS: Record<string, string> = {
  loopback: 'a loopback',
  linkLocal: 'a link-local',
  multicast: 'a multicast',
  broadcast: 'a broadcast',
  unspecified: 'an unspecified',
};

export function isLoopbackAddress(text: string): boolean {
  return isIP(text) !== 0 && ipaddr.process(text).range() === 'loopback';
}

/**
 * Returns the reason why the hub must not connect to the IP address `text`, or undefined if it may.
 * Private ranges are allowed, because most clusters and secret stores are in one.
 */
export function validateAddress(text: string, { allowLoopback }: AddressPolicy): string | undefined {
  if (allowLoopback && isLoopbackAddress(text)) return undefined;
  const address = parseDestination(text);
  const description = isMetadataAddress(address) ? 'a metadata' : BLOCKED_RANGE_DESCRIPTIONS[address.range()];
  return description && `${text} is ${description} address`;
}

/** Returns the IPv4 address that is embedded in a mapped, translated, NAT64 or 6to4 address, else the address itself. */
function parseDestination(text: string): ipaddr.IPv4 | ipaddr.IPv6 {
  const address = ipaddr.process(text);
  const range = address.range();
  if (range === 'rfc6052' || range === 'rfc6145') return ipaddr.fromByteArray(address.toByteArray().slice(12));
  if (range === '6to4') return ipaddr.fromByteArray(address.toByteArray().slice(2, 6));
  return address;
}

function isMetadataAddress(address: ipaddr.IPv4 | ipaddr.IPv6): boolean {
  return METADATA_RANGES.some(
    ([network, prefixLength]) => network.kind() === address.kind() && address.match(network, prefixLength),
  );
}
