import { once } from 'node:events';
import { Readable, Writable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { createOutbound, describeConnectionFailure } from '../../../../shared/platform/outbound/outbound.ts';
import { createStreamClient } from '../../../../shared/platform/outbound/stream-client.ts';
import { createCa } from '../../../lab/certificates.ts';
import { startServer } from '../../../lab/servers.ts';

const GET_REQUEST = { method: 'GET', path: '/', headers: {} };
const network = createOutbound({ allowLoopback: true });
let authority;
let serverCertificate;

beforeAll(async () => {
  authority = await createCa();
  serverCertificate = await authority.issueServer();
});

/** Starts an HTTPS server, and creates a client that trusts it. */
async function startServerAndClient(listener) {
  const { server, url, stop } = await startServer(listener, serverCertificate);
  onTestFinished(stop);
  const counters = { connections: 0, requests: 0 };
  server.on('connection', () => counters.connections++).on('request', () => counters.requests++);
  return { server, url, counters, client: createStreamClient(network, new URL(url), authority.cert) };
}

async function fetchText(client, request = {}) {
  const { body } = await client.sendRequest({ ...GET_REQUEST, ...request }).response;
  const content = await text(body);
  // undici returns a connection to its pool one iteration of the event loop after the response.
  await setImmediate();
  return content;
}

const fetchFailureDescription = (client, request?) => fetchText(client, request).catch(describeConnectionFailure);

test('reuses a connection, also after HEAD and after a DELETE with a body', async () => {
  const { client, counters } = await startServerAndClient((request, response) =>
    request.pipe(response.setHeader('connection', 'keep-alive')),
  );
  await fetchText(client, { method: 'HEAD' });
  expect(await fetchText(client, { method: 'DELETE', body: Buffer.from('options') })).toBe('options');
  await fetchText(client);
  expect(counters.connections).toBe(1);
});

test('keeps the bytes and the repetitions of headers, in both directions', async () => {
  const values = [Buffer.from('José 李').toString('latin1'), 'second'];
  const { client } = await startServerAndClient((request, response) =>
    response.writeHead(200, { warning: request.headersDistinct['x-name'] }).end(),
  );
  const response = await client.sendRequest({ ...GET_REQUEST, headers: { 'x-name': values } }).response;
  expect(response.headers.warning).toEqual(values);
});

test('skips an informational response', async () => {
  const { client } = await startServerAndClient((_, response) => {
    response.writeEarlyHints({ link: '</style.css>; rel=preload' });
    response.end('final');
  });
  expect(await fetchText(client)).toBe('final');
});

test('retries a GET on a new connection when every pooled connection is stale, and never a POST', async () => {
  const usedSockets = new WeakSet();
  const { client, counters } = await startServerAndClient(({ socket }, response) => {
    if (usedSockets.has(socket)) socket.destroy();
    else response.end('ok');
    usedSockets.add(socket);
  });
  await Promise.all([fetchText(client), fetchText(client), fetchText(client)]);
  expect(await fetchText(client)).toBe('ok');
  expect(counters).toEqual({ connections: 4, requests: 5 });

  await Promise.all([fetchText(client), fetchText(client), fetchText(client)]);
  expect(await fetchFailureDescription(client, { method: 'POST' })).toContain('the connection closed');
});

test('does not retry a GET that fails on a new connection', async () => {
  const { client, counters } = await startServerAndClient(({ socket }) => socket.destroy());
  expect(await fetchFailureDescription(client)).toBe('the connection closed before the response was complete');
  expect(counters.requests).toBe(1);
});

test('does not send a request that is aborted while it connects', async () => {
  const { server, client, counters } = await startServerAndClient((_, response) => response.end());
  const call = client.sendRequest({ ...GET_REQUEST, method: 'DELETE' });
  call.abort(new Error('cancelled by the test'));
  const connection = once(server, 'connection');
  await expect(call.response).rejects.toThrow('cancelled by the test');
  const [socket] = await connection;
  await expect.poll(() => socket.destroyed).toBe(true);
  expect(counters.requests).toBe(0);
});

test('a complete body that is not yet read survives the closing of its connection', async () => {
  const content = Buffer.alloc(256 * 1024, 'x');
  let serverSocket;
  const { client } = await startServerAndClient(({ socket }, response) => {
    serverSocket = socket;
    response.end(content, () => socket.end());
  });
  const { body } = await client.sendRequest(GET_REQUEST).response;
  await expect.poll(() => serverSocket.destroyed).toBe(true);
  expect(await buffer(body)).toEqual(content);
});

test('a slow reader of small chunks does not make the client buffer the response', async () => {
  const chunk = Buffer.alloc(2048);
  const maxUnreadBytes = 32 * 2 ** 20;
  let unreadBytes = 0;
  function* generateChunks() {
    for (let sentBytes = 0; sentBytes < 2 * maxUnreadBytes; sentBytes += chunk.length) {
      unreadBytes += chunk.length;
      yield chunk;
    }
  }
  const { client } = await startServerAndClient((_, response) => Readable.from(generateChunks()).pipe(response));
  const slowReader = new Writable({
    highWaterMark: 1,
    write(data, _encoding, callback) {
      unreadBytes -= data.length;
      if (unreadBytes > maxUnreadBytes) callback(new Error(`${unreadBytes} bytes are buffered`));
      else setImmediate().then(() => callback());
    },
  });
  const { body } = await client.sendRequest(GET_REQUEST).response;
  await pipeline(body, slowReader);
  expect(unreadBytes).toBe(0);
});

test('describes an untrusted certificate, and a port without TLS', async () => {
  const { url } = await startServerAndClient((_, response) => response.end());
  expect(await fetchFailureDescription(createStreamClient(network, new URL(url)))).toContain('check caBundle');

  const plainServer = await startServer((_, response) => response.end());
  onTestFinished(plainServer.stop);
  const client = createStreamClient(network, new URL(`https://127.0.0.1:${plainServer.port}`));
  expect(await fetchFailureDescription(client)).toContain('check that the port speaks https');
});
