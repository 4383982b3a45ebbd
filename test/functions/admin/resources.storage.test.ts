import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createCa } from '../../lab/certificates.ts';
import { startTestHub } from '../../lab/hub.ts';
import { buildClusterManifest, buildIssuerResource } from '../../lab/manifests.ts';
import { sendRequest } from '../../lab/request.ts';

let hub;

function sendClusterRequest(method, name, body?) {
  return sendRequest(`${hub.url}/api/clusters/${name}`, { method, body, token: hub.adminToken });
}

const getCluster = (name) => sendClusterRequest('GET', name);
const putCluster = (name, body = buildClusterManifest(name)) => sendClusterRequest('PUT', name, body);
const deleteCluster = (name) => sendClusterRequest('DELETE', name);

beforeAll(async () => {
  hub = await startTestHub();
  await hub.admin.apply([buildIssuerResource('corp', { issuerURL: 'https://corp.example', audiences: ['fleetgate'] })]);
});
afterAll(() => hub.stop());

describe('a resource', () => {
  test('is created, replaced, read and deleted', async () => {
    const created = await putCluster('crud');
    expect(created).toMatchObject({
      status: 201,
      body: { spec: { scanInterval: '5m' }, status: { phase: 'Pending' } },
    });

    const replaced = await putCluster('crud', buildClusterManifest('crud', { displayName: 'Replaced' }));
    expect(replaced.status).toBe(200);
    expect(replaced.body.metadata.uid).toBe(created.body.metadata.uid);
    expect(replaced.body.metadata.resourceVersion).not.toBe(created.body.metadata.resourceVersion);
    expect((await getCluster('crud')).body.spec.displayName).toBe('Replaced');

    expect((await deleteCluster('crud')).status).toBe(200);
    expect(await getCluster('crud')).toMatchObject({ status: 404, body: { code: 'NotFound' } });
    expect((await deleteCluster('crud')).status).toBe(404);
  });

  test('keeps its resourceVersion when it is written back unchanged', async () => {
    const { body: created } = await putCluster('unchanged');
    expect((await putCluster('unchanged', created)).body.metadata).toEqual(created.metadata);
  });

  test('is not written with a stale resourceVersion, even after its deletion', async () => {
    const { body: stale } = await putCluster('stale');
    await putCluster('stale', buildClusterManifest('stale', { displayName: 'Newer' }));
    expect(await putCluster('stale', stale)).toMatchObject({ status: 409, body: { code: 'Conflict' } });
    await deleteCluster('stale');
    expect((await putCluster('stale', stale)).status).toBe(409);
  });

  test('accepts exactly one of several concurrent writes with the same resourceVersion', async () => {
    const { body: created } = await putCluster('race');
    const edits = Array.from({ length: 6 }, (_, index) => ({
      ...created,
      spec: { ...created.spec, displayName: `Edit ${index}` },
    }));
    const responses = await Promise.all(edits.map((edit) => putCluster('race', edit)));
    expect(responses.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409, 409, 409]);
  });

  test.each([
    [buildClusterManifest('invalid', { sever: 'x' }), 'spec.sever: unknown field'],
    [buildClusterManifest('invalid', { scanInterval: '30s' }), 'spec.scanInterval: must be a duration of 1m or more'],
    [buildClusterManifest('invalid', { server: 'http://example.com' }), 'spec.server'],
    [buildClusterManifest('invalid', { server: 'https://user@example.com' }), 'spec.server'],
    [buildClusterManifest('invalid', { caBundle: 'not a certificate' }), 'spec.caBundle'],
    [buildClusterManifest('invalid', { identities: [{}] }), 'spec.identities[0].issuer: is required'],
    [buildClusterManifest('invalid', {}, { 'a b': 'c' }), 'is not a valid label key'],
    [buildClusterManifest('other'), 'is not the name in the URL'],
    ['{"kind": ', 'not valid JSON'],
    [`{"kind": ${'['.repeat(1e5)}${']'.repeat(1e5)}}`, 'nested more than 100 levels'],
  ])('is rejected with a message that names the validation error (%#)', async (body, message) => {
    expect(await putCluster('invalid', body)).toMatchObject({
      status: 400,
      body: { code: 'Invalid', message: expect.stringContaining(message) },
    });
  });

  test('may be sent as UTF-16 with a byte-order mark, as PowerShell saves it', async () => {
    const json = JSON.stringify(buildClusterManifest('utf16', { displayName: 'Zürich' }));
    const { body } = await putCluster('utf16', Buffer.from(`\ufeff${json}\r\n`, 'utf16le'));
    expect(body.spec.displayName).toBe('Zürich');
  });

  test('has its caBundle normalized only if kubectl could not parse it', async () => {
    const { cert } = await createCa();
    async function storeCaBundle(caBundle) {
      const { spec } = await hub.admin.put('clusters', buildClusterManifest('ca', { caBundle }));
      return spec.caBundle;
    }

    for (const parsableBundle of [btoa(cert), `# corp\n${cert.replaceAll('\n', '\r\n')}`]) {
      expect(await storeCaBundle(parsableBundle)).toBe(parsableBundle);
    }
    for (const unparsableBundle of [Buffer.from(`\ufeff${cert}`).toString('base64'), cert.replaceAll('\n', ' ')]) {
      expect(await storeCaBundle(unparsableBundle)).toBe(cert);
    }
  });

  test('is created with a warning if it has a dangling reference', async () => {
    const manifest = buildClusterManifest('dangling', { identities: [{ issuer: 'absent' }] });
    const { status, headers } = await putCluster('dangling', manifest);
    expect(status).toBe(201);
    expect(headers.warning).toContain('Issuer absent does not exist');
  });

  test('is rejected if kubectl would send the cluster a token that the hub accepts', async () => {
    const identities = [{ issuer: 'corp', login: { oidc: { clientID: 'fleetgate' } } }];
    const manifest = buildClusterManifest('shared-audience', { identities });
    await expect(hub.admin.put('clusters', manifest)).rejects.toThrow('would open the hub');
  });
});

describe('many resources', () => {
  test('are written only if all are valid', async () => {
    const manifests = [buildClusterManifest('valid'), buildClusterManifest('invalid', { mode: 'pull' })];
    await expect(hub.admin.apply(manifests)).rejects.toMatchObject({ code: 'Invalid', problems: [{ index: 1 }] });
    await expect(hub.admin.get('clusters', 'valid')).rejects.toMatchObject({ code: 'NotFound' });
  });

  test('are each audited, even if a later write of the request conflicts with another request', async () => {
    const names = Array.from({ length: 6 }, (_, index) => `audited-${index}`);
    const applyWithConflict = (name) =>
      hub.admin.apply([buildClusterManifest(name), buildClusterManifest('contested', { displayName: name })]);
    await Promise.all(names.map(applyWithConflict));

    const { items } = await hub.admin.auditPage({ action: 'clusters.put', limit: 1000 });
    expect(items.filter(({ cluster }) => cluster?.startsWith('audited-'))).toHaveLength(names.length);
  });

  test('are listed by label, in pages without gaps', async () => {
    const { cert } = await createCa();
    const names = Array.from({ length: 25 }, (_, index) => `page-${String(index).padStart(2, '0')}`);
    await hub.admin.apply(names.map((name) => buildClusterManifest(name, { caBundle: cert }, { paged: 'yes' })));

    const pages = [];
    let continueToken;
    do {
      const page = await hub.admin.listPage('clusters', { labelSelector: 'paged', limit: 10, continue: continueToken });
      pages.push(page.items.map(({ metadata }) => metadata.name));
      continueToken = page.metadata.continue;
    } while (continueToken);
    expect(pages).toEqual([names.slice(0, 10), names.slice(10, 20), names.slice(20)]);
  });
});
