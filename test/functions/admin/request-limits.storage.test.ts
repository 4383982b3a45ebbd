import { afterAll, beforeAll, expect, test } from 'vitest';
import { startTestHub } from '../../lab/hub.ts';
import { sendRequest } from '../../lab/request.ts';
import { startTokenIssuer } from '../../lab/token-issuer.ts';

let hub;
let issuer;

beforeAll(async () => {
  [hub, issuer] = await Promise.all([startTestHub(), startTokenIssuer()]);
  await hub.admin.apply([issuer.buildManifest()]);
});
afterAll(() => Promise.all([hub.stop(), issuer.stop()]));

test.each([
  ['POST', 'who-can', 1],
  ['PUT', 'uploads/00000000-0000-4000-8000-000000000000/0', 4],
  ['PUT', 'clusters/huge', 32],
  ['POST', 'apply', 200],
])('%s %s rejects a Content-Length over %i MB without reading the body', async (method, path, maxMegabytes) => {
  const headers = { 'content-length': maxMegabytes * 2 ** 20 + 1, connection: 'close' };
  expect(await sendRequest(`${hub.url}/api/${path}`, { method, headers, token: hub.adminToken })).toMatchObject({
    status: 413,
    body: { message: `the request body is over ${maxMegabytes} MB` },
  });
});

test('a token of 60 KB is accepted, and headers over 64 KB are rejected', async () => {
  const url = `${hub.url}/api/whoami`;
  const token = await issuer.signToken({ groups: Array.from({ length: 1150 }, () => crypto.randomUUID()) });
  expect((await sendRequest(url, { token })).body.groups).toHaveLength(1151);
  expect((await sendRequest(url, { token: 'x'.repeat(65_537) })).status).toBe(431);
});
