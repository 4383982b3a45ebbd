import { hash } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createClient } from '../../../../clients/api/index.ts';
import { startDemo } from '../../../../infra/local/demo/demo.ts';
import { sendRequest } from '../../../lab/request.ts';
import { createTempDirectory } from '../../../lab/temp-files.ts';

const CODE_VERIFIER = 'v'.repeat(43);
const REDIRECT_URI = 'http://localhost:18650/callback';

let demo;

/** Sends an authorization request, and does not follow its redirect. */
function requestAuthorization(overrides = {}, headers = {}) {
  const query = new URLSearchParams({
    client_id: 'fleetgate-demo',
    response_type: 'code',
    redirect_uri: REDIRECT_URI,
    code_challenge: hash('sha256', CODE_VERIFIER, 'base64url'),
    code_challenge_method: 'S256',
    ...overrides,
  });
  return sendRequest(`${demo.url}/demo/authorize?${query}`, { headers });
}

async function requestCode(overrides?) {
  const { headers } = await requestAuthorization(overrides);
  return new URL(headers.location).searchParams.get('code');
}

async function redeemCode(code, overrides = {}) {
  const body = new URLSearchParams({ code, code_verifier: CODE_VERIFIER, redirect_uri: REDIRECT_URI, ...overrides });
  const response = await fetch(`${demo.url}/demo/token`, { method: 'POST', body });
  return response.json();
}

async function getAllowedOrigin(origin) {
  const { headers } = await sendRequest(`${demo.url}/demo/keys`, { headers: { origin } });
  return headers['access-control-allow-origin'];
}

beforeAll(async () => {
  demo = await startDemo({ host: '127.0.0.1', port: 0, proxyPort: 0, dataDir: createTempDirectory() });
});
afterAll(() => demo.stop());

test('a code can be redeemed once, for a token that the hub accepts', async () => {
  const code = await requestCode({ login_hint: 'alice' });
  const { id_token: token } = await redeemCode(code);
  expect(await createClient({ url: demo.url, token }).whoami()).toMatchObject({ username: 'alice@example.com' });
  expect(await redeemCode(code)).toEqual({ error: 'invalid_grant' });
});

test.each([{ code_verifier: 'w'.repeat(43) }, { code_verifier: '' }, { redirect_uri: `${REDIRECT_URI}2` }])(
  'a token request with %j is rejected',
  async (overrides) => {
    expect(await redeemCode(await requestCode(), overrides)).toEqual({ error: 'invalid_grant' });
  },
);

test.each([
  { redirect_uri: 'https://other.example/' },
  { redirect_uri: 'http://127.0.0.1.other.example/' },
  { redirect_uri: 'http://localhost@other.example/' },
  { redirect_uri: 'javascript://localhost/%0Aalert(1)' },
  { code_challenge: '' },
  { code_challenge_method: 'plain' },
  { client_id: 'other' },
])('an authorization request with %j is rejected without a redirect', async (overrides) => {
  const { status, headers } = await requestAuthorization(overrides);
  expect(status).toBe(400);
  expect(headers.location).toBeUndefined();
});

test('a Host header with another name or port is rejected', async () => {
  const { port } = new URL(demo.url);
  for (const host of [`other.example:${port}`, `127.0.0.1.other.example:${port}`, 'localhost']) {
    expect((await requestAuthorization({}, { host })).status, host).toBe(403);
  }
});

test("CORS allows only the hub's own origin", async () => {
  const hubOrigin = demo.url.replace('127.0.0.1', 'localhost');
  expect(await getAllowedOrigin(hubOrigin)).toBe(hubOrigin);
  for (const origin of ['http://localhost', 'https://other.example', 'null']) {
    expect(await getAllowedOrigin(origin), origin).toBeUndefined();
  }
});

test("the user chooser escapes the request's parameters", async () => {
  const { text } = await requestAuthorization({ prompt: 'login', state: '"><script>' });
  expect(text).toContain('carol@example.com');
  expect(text).not.toContain('<script>');
});
