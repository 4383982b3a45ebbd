import { describe, expect, test } from 'vitest';
import { validateAddress } from '../../../../shared/platform/outbound/address-policy.ts';
import { validateOutboundUrl } from '../../../../shared/platform/outbound/url-policy.ts';

const LOOPBACK_BLOCKED = { allowLoopback: false };
const LOOPBACK_ALLOWED = { allowLoopback: true };

describe('validateOutboundUrl', () => {
  test.each([
    'https://sso.example.com',
    'https://sso.example.com:8443/realms/corp/',
    'https://10.0.0.1:6443',
    'https://[fd12::1]:6443',
    'https://kubernetes.default.svc.cluster.local',
  ])('accepts %s', (url) => expect(validateOutboundUrl(url, LOOPBACK_BLOCKED)).toBeUndefined());

  test.each([
    ['sso.example.com', 'must be a URL'],
    ['https:sso.example.com', 'must be a URL'],
    ['https://sso.example.com ', 'must be a URL'],
    ['https://a.example\\@b.example', 'must be a URL'],
    ['http://sso.example.com', 'https'],
    ['http://10.0.0.1', 'https'],
    ['ftp://127.0.0.1', 'https'],
    ['https://me:word@sso.example.com', 'user'],
    ['https://sso.example.com/?', 'query'],
    ['https://sso.example.com/#top', 'fragment'],
    ['https://169.254.1.1', 'link-local'],
    ['https://0xa9fe0101', 'link-local'],
    ['https://0', 'unspecified'],
  ])('rejects %s on every hub', (url, expectedMessage) =>
    expect(validateOutboundUrl(url, LOOPBACK_ALLOWED)).toContain(expectedMessage),
  );

  test.each([
    'http://127.0.0.1:8080',
    'https://localhost',
    'https://LOCALHOST.',
    'https://app.localhost',
    'https://127.1',
    'https://2130706433',
    'https://[::1]',
    'https://[::ffff:127.0.0.1]',
  ])('accepts %s only where loopback is allowed', (url) => {
    expect(validateOutboundUrl(url, LOOPBACK_ALLOWED)).toBeUndefined();
    expect(validateOutboundUrl(url, LOOPBACK_BLOCKED)).toContain('loopback');
  });
});

describe('validateAddress', () => {
  test.each([
    ['169.254.169.254', 'link-local'],
    ['fe80::1%eth0', 'link-local'],
    ['::ffff:169.254.169.254', 'link-local'],
    ['64:ff9b::a9fe:a9fe', 'link-local'],
    ['2002:a9fe:a9fe::', 'link-local'],
    ['64:ff9b::7f00:1', 'loopback'],
    ['fd00:ec2::254', 'metadata'],
    ['100.100.100.200', 'metadata'],
    ['168.63.129.16', 'metadata'],
    ['224.0.0.1', 'multicast'],
    ['ff02::1', 'multicast'],
    ['255.255.255.255', 'broadcast'],
    ['::', 'unspecified'],
  ])('%s is %s', (address, kind) => expect(validateAddress(address, LOOPBACK_ALLOWED)).toContain(kind));

  test.each(['10.1.2.3', '100.64.0.1', '192.168.0.1', '203.0.113.7', '2001:db8::1', '64:ff9b::cb00:7107'])(
    'accepts %s',
    (address) => expect(validateAddress(address, LOOPBACK_BLOCKED)).toBeUndefined(),
  );
});
