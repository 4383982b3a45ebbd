import {
  discoverOAuthProtectedResourceMetadata,
  extractWWWAuthenticateParams,
} from '@modelcontextprotocol/sdk/client/auth.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { CLI_PATH } from '../lab/hub.ts';
import { createTempDirectory } from '../lab/temp-files.ts';
import { startPushedFleet } from './pushed-fleet.ts';

let fleet;
beforeAll(async () => {
  fleet = await startPushedFleet();
});
afterAll(() => fleet?.stop());

const TRANSPORT_FACTORIES = {
  '/mcp': (token) =>
    new StreamableHTTPClientTransport(new URL('/mcp', fleet.hub.url), {
      requestInit: { headers: { authorization: `Bearer ${token}` } },
    }),
  'fleetgate mcp': (token) =>
    new StdioClientTransport({
      command: process.execPath,
      args: [CLI_PATH, 'mcp'],
      env: { HOME: createTempDirectory(), FLEETGATE_URL: fleet.hub.url, FLEETGATE_TOKEN: token },
    }),
};

async function connectClient(transport) {
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  await client.connect(transport);
  const { tools } = await client.listTools();
  const callTool = (name, args = {}) => client.callTool({ name, arguments: args });
  const listClusterNames = async (name, args?) =>
    (await callTool(name, args)).structuredContent.clusters.map((cluster) => cluster.name);
  return { tools, callTool, listClusterNames };
}

describe.each(Object.entries(TRANSPORT_FACTORIES))('%s', (_, createTransport) => {
  it("returns each caller's own clusters", async () => {
    const [alice, bob] = await Promise.all(
      [fleet.tokens.alice, fleet.tokens.bob].map((token) => connectClient(createTransport(token))),
    );
    expect(alice.tools.map(({ name }) => name)).toEqual(['targets_list', 'can_i']);
    expect(await Promise.all([alice.listClusterNames('targets_list'), bob.listClusterNames('targets_list')])).toEqual([
      ['prod', 'staging'],
      ['lab'],
    ]);
  });

  it('pages, filters, and reports an invalid argument', async () => {
    const { callTool, listClusterNames } = await connectClient(
      createTransport(await fleet.signToken({ sub: 'alice', aud: 'kubernetes' })),
    );
    const firstPage = (await callTool('targets_list', { limit: 1 })).structuredContent;
    expect(await listClusterNames('targets_list', { limit: 1, continue: firstPage.continue })).toEqual(['staging']);
    expect(await listClusterNames('targets_list', { labelSelector: 'env=prod' })).toEqual(['prod']);
    expect(
      await listClusterNames('can_i', { verb: 'list', resource: 'po', namespace: 'pay', cluster: 'staging' }),
    ).toEqual(['staging']);
    expect(await listClusterNames('can_i', { verb: 'list', resource: 'pods', namespace: 'other' })).toEqual([]);
    expect(await listClusterNames('can_i', { verb: 'list', resource: 'pods', cluster: 'lab' })).toEqual([]);
    const invalidResult = await callTool('targets_list', { labelSelector: '=' });
    expect(invalidResult).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('label selector') }],
    });
  });
});

it('fleetgate mcp tells the model how to sign in', async () => {
  const { callTool } = await connectClient(TRANSPORT_FACTORIES['fleetgate mcp']('expired'));
  expect(await callTool('targets_list')).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('fleetgate login') }],
  });
});

describe('/mcp', () => {
  const sendPost = (headers) => fetch(`${fleet.hub.url}/mcp`, { method: 'POST', headers, body: '{}' });

  it("directs a client without a token to the hub's issuers", async () => {
    const response = await sendPost({});
    const { resourceMetadataUrl } = extractWWWAuthenticateParams(response);
    expect([response.status, resourceMetadataUrl.pathname]).toEqual([401, '/.well-known/oauth-protected-resource/mcp']);
    expect(await discoverOAuthProtectedResourceMetadata(fleet.hub.url, { resourceMetadataUrl })).toMatchObject({
      resource: `${fleet.hub.url}/mcp`,
      authorization_servers: [fleet.issuer.spec.issuerURL],
    });
  });

  it('rejects impersonation, and has no stream', async () => {
    const authorization = `Bearer ${fleet.tokens.alice}`;
    expect((await sendPost({ authorization, 'impersonate-user': 'bob' })).status).toBe(403);
    expect((await fetch(`${fleet.hub.url}/mcp`, { headers: { authorization } })).status).toBe(405);
  });

  it('audits each review', async () => {
    await (await connectClient(TRANSPORT_FACTORIES['/mcp'](fleet.tokens.carol))).callTool('can_i', {
      verb: 'get',
      resource: 'secrets',
    });
    const readAuditTrail = async () => (await fleet.hub.runCli(['audit', '--principal', 'carol', '-o', 'json'])).stdout;
    await expect.poll(readAuditTrail).toMatch(/"action": "mcp"[\s\S]*get secrets/);
  });
});
