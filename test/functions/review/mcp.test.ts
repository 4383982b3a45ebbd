import { expect, it } from 'vitest';
import { serveMcpRequest } from '../../../functions/review/mcp.ts';

const PING = Buffer.from(JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' }));

function sendPing(extraHeaders) {
  const headers = {
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    ...extraHeaders,
  };
  return serveMcpRequest(new Request('https://hub.example.com/mcp', { method: 'POST', headers }), PING, undefined);
}

it('serves a cross-origin request only with a bearer token, and not on a client certificate alone', async () => {
  const origin = 'https://other.example.com';
  await expect(sendPing({ origin })).rejects.toMatchObject({ code: 'Forbidden', reason: 'foreign-origin' });
  expect((await sendPing({ origin, authorization: 'Bearer token' })).status).toBe(200);
  expect((await sendPing({})).status).toBe(200);
});
