import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { describe, expect, it } from 'vitest';
import { createMcpServer } from '../../../../shared/domain/mcp/server.ts';

const buildNames = (count, prefix) => Array.from({ length: count }, (_, index) => `${prefix}${1e4 + index}`);

function buildFleet(count, overrides = {}) {
  const entry = { via: 'direct', endpoint: 'https://api.example.com', certificateAuthorityData: 'Q0E='.repeat(400) };
  const scope = { labels: {}, allNamespaces: true, namespaces: [], stale: false };
  return buildNames(count, 'c').map((name) => ({
    clusterName: name,
    displayName: name,
    ...entry,
    ...scope,
    ...overrides,
  }));
}

async function connectClient(fleet) {
  const reviewSpecs = [];
  const server = createMcpServer(async (spec) => {
    reviewSpecs.push(spec);
    const start = Number(spec.continue ?? 0);
    const end = start + spec.limit;
    return {
      metadata: { continue: end < fleet.length ? String(end) : '' },
      status: { clusters: fleet.slice(start, end) },
    };
  });
  const client = new Client({ name: 'test', version: '1' });
  const [clientTransport, serverTransport] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(serverTransport), client.connect(clientTransport)]);
  // Listing makes the client check each result against its tool's schema.
  await client.listTools();
  return { reviewSpecs, callTool: (name, args = {}) => client.callTool({ name, arguments: args }) };
}

describe('targets_list', () => {
  const largeEntry = {
    allNamespaces: false,
    namespaces: buildNames(500, 'n'.repeat(50)),
    labels: Object.fromEntries(buildNames(40, 'example.com/label').map((key) => [key, 'v'.repeat(63)])),
  };

  it.each([
    ['3,000 plain clusters', buildFleet(3000)],
    ['clusters with many namespaces and labels', buildFleet(120, largeEntry)],
  ])('returns %s once each, in small pages', async (_, fleet) => {
    const { callTool } = await connectClient(fleet);
    const names = [];
    let continueToken;
    do {
      const { content, structuredContent } = await callTool('targets_list', { limit: 200, continue: continueToken });
      expect(content[0].text.length).toBeLessThan(12_500);
      names.push(...structuredContent.clusters.map(({ name }) => name));
      continueToken = structuredContent.continue;
    } while (continueToken);
    expect(names).toEqual(fleet.map(({ clusterName }) => clusterName));
  });

  it('names the contexts, and counts the omitted namespaces', async () => {
    const proxyRoute = { endpoint: 'https://proxy.example.com', allNamespaces: true, namespaces: [] };
    const { callTool } = await connectClient(
      buildFleet(1, { allNamespaces: false, namespaces: [...'abcdefg'], stale: true, proxyRoute }),
    );
    expect(JSON.parse((await callTool('targets_list')).content[0].text).clusters).toEqual([
      {
        name: 'c10000',
        context: 'fleetgate-c10000',
        via: 'direct',
        allNamespaces: false,
        namespaces: [...'abcde'],
        moreNamespaces: 2,
        proxyRoute: { context: 'fleetgate-c10000.proxy', allNamespaces: true },
        stale: true,
      },
    ]);
    expect(
      (await callTool('targets_list', { cluster: 'c10000' })).structuredContent.clusters[0].namespaces,
    ).toHaveLength(7);
  });
});

describe('can_i', () => {
  it.each([
    [
      { resource: 'deploy', namespace: 'pay' },
      { group: 'apps', resource: 'deployments', namespace: 'pay' },
    ],
    [
      { resource: 'pods/exec', group: '', name: '' },
      { group: '', resource: 'pods', subresource: 'exec' },
    ],
    [
      { resource: 'widgets/status', group: 'example.com' },
      { group: 'example.com', resource: 'widgets', subresource: 'status' },
    ],
  ])('parses %j', async (args, attributes) => {
    const { callTool, reviewSpecs } = await connectClient([]);
    expect((await callTool('can_i', { verb: 'create', ...args })).structuredContent).toMatchObject({ allowed: false });
    expect(reviewSpecs[0].resourceAttributes).toEqual({ verb: 'create', ...attributes });
  });

  it.each([
    [{ resource: 'widgets' }, 'add its API group'],
    [{ resource: 'pods', namspace: 'pay' }, 'namspace'],
    [{ resource: 'pods', limit: 5000 }, 'limit'],
  ])('rejects %j without running a review', async (args, expectedMessage) => {
    const { callTool, reviewSpecs } = await connectClient(buildFleet(1));
    const { isError, content } = await callTool('can_i', { verb: 'get', ...args });
    expect([isError, content[0].text, reviewSpecs]).toEqual([true, expect.stringContaining(expectedMessage), []]);
  });
});
