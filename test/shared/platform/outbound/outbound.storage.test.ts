import { gzipSync } from 'node:zlib';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { createOutbound } from '../../../../shared/platform/outbound/outbound.ts';
import { createStreamClient } from '../../../../shared/platform/outbound/stream-client.ts';
import { createCa } from '../../../lab/certificates.ts';
import { startServer } from '../../../lab/servers.ts';

const outbound = createOutbound({ allowLoopback: true });
afterAll(() => outbound.close());

async function startTestServer(listener, tls?) {
  const { server, url, port, stop } = await startServer(listener, tls);
  const counters = { connections: 0 };
  server.on('connection', () => counters.connections++);
  onTestFinished(stop);
  return { url, port, counters };
}

const resolveToLoopback = (_host, _options, callback) => callback(null, [{ address: '127.0.0.1', family: 4 }]);

test.each(['POST', 'DELETE'])('%s sends a body, and reuses the connection', async (method) => {
  const { url, counters } = await startTestServer((request, response) => request.pipe(response.writeHead(201)));
  for (const body of ['one', 'twö']) {
    const response = await outbound.request(url, { method, body });
    expect(response.status).toBe(201);
    expect(response.body.toString()).toBe(body);
  }
  expect(counters.connections).toBe(1);
});

test('returns a redirect without following it', async () => {
  const { url } = await startTestServer((_request, response) => response.writeHead(302, { location: '/other' }).end());
  expect((await outbound.request(url)).status).toBe(302);
});

test('decompresses gzip, and limits the decompressed size', async () => {
  const body = gzipSync('x'.repeat(100_000));
  const { url } = await startTestServer((_request, response) =>
    response.setHeader('content-encoding', 'gzip').end(body),
  );
  expect((await outbound.request(url)).body).toHaveLength(100_000);
  await expect(outbound.request(url, { maxBytes: 50_000 })).rejects.toThrow('larger than 50000 bytes');
});

test('the timeout covers a body that stalls, and the error has no path or query', async () => {
  const { url } = await startTestServer((_request, response) => response.write('{'));
  await expect(outbound.request(`${url}/db/creds?version=2`, { timeoutMs: 100 })).rejects.toMatchObject({
    code: 'UpstreamFailed',
    message: `cannot reach ${url}: no response within 0.1 s`,
  });
});

test('a truncated body is an error', async () => {
  const { url } = await startTestServer((request, response) => response.write('{', () => request.socket.destroy()));
  await expect(outbound.request(url)).rejects.toThrow('closed before the response was complete');
});

test('a GET on a stale pooled connection is retried, and a POST is not', async () => {
  const usedSockets = new WeakSet();
  const { url } = await startTestServer(({ socket }, response) => {
    if (usedSockets.has(socket)) socket.destroy();
    else response.end();
    usedSockets.add(socket);
  });
  await outbound.request(url);
  expect((await outbound.request(url)).status).toBe(200);
  await expect(outbound.request(url, { method: 'POST' })).rejects.toThrow('closed');
});

test('a private CA is trusted only by the requests that specify it', async () => {
  const [ca, otherCa] = await Promise.all([createCa(), createCa()]);
  const { url } = await startTestServer((_request, response) => response.end(), await ca.issueServer());
  expect((await outbound.request(url, { ca: ca.cert })).status).toBe(200);
  await expect(outbound.request(url)).rejects.toThrow('check caBundle');
  await expect(outbound.request(url, { ca: otherCa.cert })).rejects.toThrow('check caBundle');
});

test('the addresses of a host name, and an IP literal, are validated before any connection', async () => {
  const { url, port, counters } = await startTestServer((_request, response) => response.end());
  const hostnameUrl = `http://store.test:${port}`;
  const strictOutbound = createOutbound({ allowLoopback: false, lookup: resolveToLoopback });
  await expect(strictOutbound.request(hostnameUrl)).rejects.toThrow('127.0.0.1 is a loopback address');
  await expect(strictOutbound.request(url)).rejects.toThrow('127.0.0.1 is a loopback address');
  for (const streamUrl of [hostnameUrl, url]) {
    const call = createStreamClient(strictOutbound, new URL(streamUrl)).sendRequest({
      method: 'GET',
      path: '/',
      headers: {},
    });
    await expect(call.response).rejects.toThrow('127.0.0.1 is a loopback address');
  }
  expect(counters.connections).toBe(0);

  expect((await createOutbound({ allowLoopback: true, lookup: resolveToLoopback }).request(hostnameUrl)).status).toBe(
    200,
  );
});
