import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { REVIEW_PATH } from '../../../shared/domain/reviews/protocol.ts';
import { createCa } from '../../lab/certificates.ts';
import { startTestHub } from '../../lab/hub.ts';
import { buildIssuerResource } from '../../lab/manifests.ts';
import { sendRequest } from '../../lab/request.ts';
import { createTempDirectory, createTempFile } from '../../lab/temp-files.ts';

async function startHubForTest(options) {
  const hub = await startTestHub(options);
  onTestFinished(() => hub.stop());
  return hub;
}

function readAuditRecords(hub) {
  const lines = readFileSync(join(hub.dataDir, 'audit.jsonl'), 'utf8').trim().split('\n');
  return lines.map((line) => JSON.parse(line));
}

test.each([
  [{ tlsCert: 'c' }, 'must be specified together'],
  [{ tlsCert: 'absent.pem', tlsKey: 'k' }, '--tls-cert: ENOENT'],
  [{ only: ['reveiw'] }, '"reveiw" is none of'],
  [{ admin: ['alice'] }, 'neither ISSUER:user:NAME nor'],
])('the hub does not start with %j', async (options, message) => {
  await expect(startTestHub(options)).rejects.toThrow(message);
});

test.each([
  ['port', '--port'],
  ['proxyPort', '--proxy-port'],
])('the error for a %s that is in use names %s', async (option, flag) => {
  const { url } = await startHubForTest({ only: ['review'] });
  const usedPort = Number(new URL(url).port);
  await expect(startTestHub({ [option]: usedPort })).rejects.toThrow(`choose another with ${flag}`);
});

test('the path of the data directory may be too long for a Unix socket', async () => {
  const hub = await startHubForTest({ dataDir: join(createTempDirectory(), 'long'.repeat(30)) });
  const manifest = { apiVersion: 'fleetgate.dev/v1alpha1', kind: 'Cluster', metadata: { name: 'prod' } };
  expect((await hub.admin.put('clusters', manifest)).status.phase).toBe('NoTokens');
});

test('without the broker, a workload gets 503 and never 404', async () => {
  const hub = await startHubForTest({ only: ['review'] });
  for (const path of ['/secretstore/a/secrets/b', '/apis/typo', '/typo']) {
    const { status, body } = await sendRequest(hub.url + path, { body: {}, headers: { 'x-workload-token': 't' } });
    expect(status).toBe(503);
    expect(body).toEqual({ code: 'Unavailable', reason: 'Unavailable', message: 'this process does not serve broker' });
  }
});

test("without admin, the admin API's routes get 404, except for the health check", async () => {
  const hub = await startHubForTest({ only: ['review'] });
  const { status, body } = await sendRequest(`${hub.url}/api/clusters`, { token: hub.adminToken });
  expect(status).toBe(404);
  expect(body).toEqual({ code: 'NotFound', reason: 'NotFound', message: 'this process does not serve admin' });
  expect(await sendRequest(`${hub.url}/healthz`)).toMatchObject({ status: 200, body: { status: 'ok' } });
});

test('a review is authenticated by a client certificate, and audited', async () => {
  const [serverCa, clientCa] = await Promise.all([createCa(), createCa()]);
  const { cert, key } = await serverCa.issueServer();
  const hub = await startHubForTest({
    tlsCert: createTempFile('cert.pem', cert),
    tlsKey: createTempFile('key.pem', key),
    clientCa: createTempFile('ca.pem', clientCa.cert),
  });
  const sendTlsRequest = (path, options) => sendRequest(hub.url + path, { ca: serverCa.cert, ...options });
  const issuerManifest = buildIssuerResource('pki', { type: 'x509', caBundle: clientCa.cert });
  await sendTlsRequest('/api/issuers/pki', { method: 'PUT', body: issuerManifest, token: hub.adminToken });

  const clientCertificate = await clientCa.issueClient({ commonName: 'alice', organizations: ['devs'] });
  const { body, headers } = await sendTlsRequest(REVIEW_PATH, { body: {}, ...clientCertificate });
  expect(body.status.user).toEqual({ issuer: 'pki', username: 'alice', groups: ['devs', 'system:authenticated'] });
  expect((await sendTlsRequest(REVIEW_PATH, { body: {} })).status).toBe(401);

  await expect
    .poll(() => readAuditRecords(hub))
    .toMatchObject([
      { action: 'issuers.put', reference: 'issuers/pki', outcome: 'allowed', principal: 'admin' },
      { action: 'review', outcome: 'allowed', issuer: 'pki', principal: 'alice', requestId: headers['x-request-id'] },
      { action: 'review', outcome: 'denied', reason: 'no-credential' },
    ]);
});
