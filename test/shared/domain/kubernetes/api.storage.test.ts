import { expect, it, onTestFinished } from 'vitest';
import { openClusterApi } from '../../../../shared/domain/clusters/transport.ts';
import { createOutbound } from '../../../../shared/platform/outbound/outbound.ts';
import { startServer } from '../../../lab/servers.ts';

/** Lists a collection from a server that sends `responses` in order, and then repeats the last one. */
async function listWithResponses(responses) {
  let requestCount = 0;
  const server = await startServer((_, response) => {
    const { status = 200, body } = responses[requestCount++] ?? responses.at(-1);
    response.writeHead(status).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  onTestFinished(server.stop);
  const cluster = { spec: { server: server.url } };
  const api = openClusterApi(createOutbound({ allowLoopback: true }), cluster, { token: 'the-token' });
  return api.list('/things', (item) => item);
}

const buildPage = (items, continueToken?) => ({ body: { items, metadata: { continue: continueToken } } });

it('reads every page', async () => {
  expect(await listWithResponses([buildPage([1], 'a'), buildPage(null, 'b'), buildPage([2])])).toEqual([1, 2]);
});

it('restarts the list when its continue token has expired', async () => {
  const expired = { status: 410, body: {} };
  const responses = [buildPage(['old'], 'a'), expired, buildPage(['new'], 'b'), buildPage(['last'])];
  expect(await listWithResponses(responses)).toEqual(['new', 'last']);
});

it.each([
  {
    condition: 'a later page fails',
    responses: [buildPage([1], 'a'), { status: 500, body: { message: 'etcd is down' } }],
    message: 'answered 500: etcd is down',
  },
  { condition: 'a page is not a list', responses: [{ body: { kind: 'Status' } }], message: 'did not return a list' },
  { condition: 'a page is not JSON', responses: [{ body: '<html>' }], message: 'did not return a JSON object' },
  {
    condition: 'a page has millions of empty objects',
    responses: [{ body: `{"items":[${'{},'.repeat(6e6)}{}]}` }],
    message: 'did not return a JSON object',
  },
  { condition: 'the pages never end', responses: [buildPage([1], 'repeated')], message: 'does not end' },
  {
    condition: 'the server echoes the token',
    responses: [{ status: 401, body: { message: 'bad: the-token' } }],
    message: /bad: \[token\]$/,
  },
])('throws, and returns no partial list, when $condition', async ({ responses, message }) => {
  await expect(listWithResponses(responses)).rejects.toThrow(message);
});
