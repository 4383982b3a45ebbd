import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { createAddressGuard } from '../../../../shared/platform/outbound/address-guard.ts';

function createGuard({ usesTls, addresses = [] }) {
  const records = addresses.map((address) => ({ address, family: 4 }));
  const lookup = (_host, _options, callback) => callback(null, records);
  return createAddressGuard({ allowLoopback: true, lookup }, usesTls);
}

const resolveHost = (options) => promisify(createGuard(options).lookup)('store.test', {});

test('plain http is allowed only to a loopback address', async () => {
  expect(createGuard({ usesTls: false }).validateHost('127.0.0.1')).toBeUndefined();
  expect(createGuard({ usesTls: false }).validateHost('192.0.2.1').message).toContain('192.0.2.1 needs https');
  expect(createGuard({ usesTls: true }).validateHost('192.0.2.1')).toBeUndefined();
  await expect(resolveHost({ usesTls: false, addresses: ['192.0.2.1'] })).rejects.toThrow('192.0.2.1 needs https');
});

test('a host name is rejected if any of its addresses is blocked, or if it has none', async () => {
  expect(await resolveHost({ usesTls: true, addresses: ['192.0.2.1', '192.0.2.2'] })).toBe('192.0.2.1');
  await expect(resolveHost({ usesTls: true, addresses: ['192.0.2.1', '224.0.0.1'] })).rejects.toThrow('multicast');
  await expect(resolveHost({ usesTls: true })).rejects.toThrow('store.test has no address');
});
