import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startTestHub } from '../../../lab/hub.ts';
import { buildIssuerResource } from '../../../lab/manifests.ts';
import { sendRequest } from '../../../lab/request.ts';
import { startServer } from '../../../lab/servers.ts';
import { createConsoleDirectory, SCRIPT_NAME, SCRIPT_TEXT } from './console-files.ts';

const TOKEN_ENDPOINTS_BY_ISSUER = {
  'other-host': 'https://tokens.example.com/oauth2/token',
  'unsafe-host': 'https://*;script-src/token',
};

let hub;

async function getPolicyDirectives() {
  const { headers } = await sendRequest(hub.url);
  return String(headers['content-security-policy']).split('; ');
}

/** Serves one issuer under each path of TOKEN_ENDPOINTS_BY_ISSUER, and responds with 503 for any other issuer. */
async function startDiscoveryServer() {
  const server = await startServer(({ url }, response) => {
    const issuerName = url.split('/')[1];
    const tokenEndpoint = TOKEN_ENDPOINTS_BY_ISSUER[issuerName];
    if (tokenEndpoint) {
      response.end(JSON.stringify({ issuer: `${server.url}/${issuerName}`, token_endpoint: tokenEndpoint }));
    } else {
      response.writeHead(503).end();
    }
  });
  onTestFinished(server.stop);
  return server;
}

beforeAll(async () => {
  hub = await startTestHub({ consoleDir: createConsoleDirectory() });
});
afterAll(() => hub.stop());

test('the page may load only its own files, and is never cached', async () => {
  expect(await getPolicyDirectives()).toEqual([
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ]);
  expect((await sendRequest(hub.url)).headers['cache-control']).toBe('no-store');
});

test('the page may connect to each issuer and its token endpoint, unless discovery fails or names an unsafe host', async () => {
  const server = await startDiscoveryServer();
  for (const name of ['other-host', 'unsafe-host', 'unavailable']) {
    const spec = { issuerURL: `${server.url}/${name}`, audiences: ['fleetgate'], clientID: 'fleetgate' };
    await hub.admin.apply([buildIssuerResource(name, spec)]);
    onTestFinished(() => hub.admin.delete('issuers', name));
  }
  expect(await getPolicyDirectives()).toContain(`connect-src 'self' ${server.url} https://tokens.example.com`);
});

test('an asset is immutable, and is compressed for a client that accepts gzip', async () => {
  const scriptUrl = `${hub.url}/assets/${SCRIPT_NAME}`;
  const uncompressed = await sendRequest(scriptUrl);
  expect(uncompressed.headers).toMatchObject({
    'cache-control': expect.stringContaining('immutable'),
    'content-type': expect.stringContaining('javascript'),
  });
  expect(uncompressed.headers['content-encoding']).toBeUndefined();
  expect(uncompressed.text).toBe(SCRIPT_TEXT);

  const compressed = await fetch(scriptUrl, { headers: { 'accept-encoding': 'br, gzip' } });
  expect(compressed.headers.get('content-encoding')).toBe('gzip');
  expect(await compressed.text()).toBe(SCRIPT_TEXT);
});

test.each(['absent.js', '..%2Findex.html', '..%2F..%2Fbin%2Ffleetgate.js'])(
  '/assets/%s gets a 404 that is not cached',
  async (name) => {
    expect(await sendRequest(`${hub.url}/assets/${name}`)).toMatchObject({
      status: 404,
      headers: { 'cache-control': 'no-store' },
    });
  },
);
