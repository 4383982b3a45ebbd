import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { DENIAL_MESSAGES } from '../../../shared/domain/federation/decision.ts';
import { createCa } from '../../lab/certificates.ts';
import { sendRequest } from '../../lab/request.ts';
import { startServer } from '../../lab/servers.ts';
import { createTempFile } from '../../lab/temp-files.ts';
import { startTokenIssuer } from '../../lab/token-issuer.ts';
import { SPECIAL_CHARACTER_KEYS } from '../../shared/domain/secret-stores/contract.ts';
import { AUDIENCE, POD_IDENTITY, startFederatedHub } from './federated-hub.ts';
import { buildAuthorization, buildClusterSecretStore, buildFederationServer } from './manifests.ts';

let clientCa;
let hub;

beforeAll(async () => {
  clientCa = await createCa({ commonName: 'hub' });
  const serverKeyPair = await clientCa.issueServer();
  const tlsOptions = {
    tlsCert: createTempFile('cert', serverKeyPair.cert),
    tlsKey: createTempFile('key', serverKeyPair.key),
    clientCa: createTempFile('ca', clientCa.cert),
  };
  hub = await startFederatedHub(['db/*', '/app/*', 'é/*', '*'], tlsOptions, clientCa.cert);
  await hub.files.put('db/creds', '{"password": "hunter2"}');
  await hub.files.put('billing/db', 'theirs');
});
afterAll(() => hub?.stop());

const sendToPath = (path, options = {}) =>
  sendRequest(hub.url + path, {
    method: 'POST',
    ca: clientCa.cert,
    headers: { 'x-workload-token': hub.token },
    ...options,
  });

/** Returns the status of a response and the reason in its audit record. */
async function getOutcome(pendingResponse) {
  const response = await pendingResponse;
  const { reason = 'served' } = await hub.waitForAuditRecord(response);
  return `${response.status} ${reason}`;
}

test('serves a secret, and records who read what under which policy', async () => {
  const response = await hub.requestSecret({ key: 'db/creds', property: 'password', version: '' });
  expect([response.body, response.headers['cache-control']]).toEqual([{ value: 'hunter2' }, 'no-store']);
  expect(await hub.waitForAuditRecord(response)).toMatchObject({
    action: 'secret.read',
    outcome: 'allowed',
    issuer: 'eu',
    principal: 'system:serviceaccount:app:eso',
    store: 'files',
    key: 'db/creds',
    reference: 'federationauthorizations/app',
    detail: { property: 'password' },
  });
});

describe('the key', () => {
  test.each(SPECIAL_CHARACTER_KEYS)('%s is served as named, from the body and from the path', async (key) => {
    await hub.files.put(key, key);
    expect((await hub.requestSecret({ key })).body).toEqual({ value: key });
    expect((await sendToPath(`/secretstore/files/secrets/${encodeURIComponent(key)}`)).body).toEqual({ value: key });
  });

  test("in the body is the one that is authorized and fetched, whatever the path's", async () => {
    const requestWithKeys = (pathKey, key) =>
      sendToPath(`/secretstore/files/secrets/${pathKey}`, { body: { remoteRef: { key } } });
    expect((await requestWithKeys('db/creds', 'billing/db')).status).toBe(403);
    expect((await requestWithKeys('billing/db%', 'db/creds')).text).toContain('hunter2');
    expect((await requestWithKeys('db/creds', '')).text).toContain('hunter2');
  });

  test('is never decoded after authorization', async () => {
    expect(await getOutcome(hub.requestSecret({ key: 'billing%2Fdb' }))).toBe('404 secret-absent');
    expect(await getOutcome(hub.requestSecret({ key: 'db/..%2Fbilling%2Fdb' }))).toBe('404 secret-absent');
  });

  test.each(['db/../billing/db', 'db//creds', 'db/a\nb', 'arn:aws:secretsmanager:x'])('%j is rejected', async (key) => {
    expect(await getOutcome(hub.requestSecret({ key }))).toBe('400 invalid-key');
  });

  test.each(['db/x/../creds', 'db/./creds'])('%s in the path is rejected, not normalized', async (key) => {
    expect(await getOutcome(sendToPath(`/secretstore/files/secrets/${key}`))).toBe('400 invalid-key');
  });
});

test('each rejected request has its status, and its own reason in the audit trail', async () => {
  const requestWithToken = (token) => hub.requestSecret({ key: 'db/creds' }, { token });
  const requestWithClaims = async (claims) => requestWithToken(await hub.signToken(claims));
  const responsesByOutcome = {
    '401 no-credential': requestWithToken(''),
    '401 token-template-map': requestWithToken(`map[token:${hub.token}]`),
    '401 token-template-empty': requestWithToken('<no value>'),
    '401 token-expired': requestWithClaims({ exp: 1 }),
    '401 wrong-audience': requestWithClaims({ aud: 'kubernetes' }),
    '401 unknown-issuer': requestWithClaims({ iss: 'https://other.example.com' }),
    '403 no-policy': requestWithClaims({ sub: 'system:serviceaccount:web:eso' }),
    '403 key-not-allowed': hub.requestSecret({ key: 'billing/none' }),
    '403 unknown-store': hub.requestSecret({ key: 'db/creds' }, { store: 'x'.repeat(2000) }),
    '404 secret-absent': hub.requestSecret({ key: 'db/none' }),
    '405 wrong-method': sendToPath('/secretstore/files/secrets/db/creds', { method: 'GET' }),
    '413 TooLarge': hub.requestSecret({ key: 'db/creds', property: 'x'.repeat(20_000) }),
    '422 no-such-property': hub.requestSecret({ key: 'db/creds', property: 'user' }),
    '422 no-such-version': hub.requestSecret({ key: 'db/creds', version: '2' }),
  };
  expect(await Promise.all(Object.values(responsesByOutcome).map(getOutcome))).toEqual(Object.keys(responsesByOutcome));
});

test('an unknown store and a forbidden key get the same response body', async () => {
  const forbiddenKey = await hub.requestSecret({ key: 'billing/db' });
  const unknownStore = await hub.requestSecret({ key: 'billing/db' }, { store: 'none' });
  expect(unknownStore.text).toBe(forbiddenKey.text);
});

test('every denial by policy has the same reason and message, and only the audit record has its cause', async () => {
  const username = 'system:serviceaccount:denied:eso';
  const token = await hub.signToken({ sub: username });
  const requestFromStore = (store) => hub.requestSecret({ key: 'billing/db' }, { store, token });
  const filesReference = { kind: 'ClusterSecretStore', name: 'files' };
  await hub.admin.apply([
    buildFederationServer('denied', [], ['dangling', { name: 'unlisted', secretStoreRef: filesReference }]),
  ]);

  const responsesByCause = { 'no-policy': await requestFromStore('files') };
  const identity = { kubernetes: { issuer: 'eu', serviceAccount: 'denied/eso' } };
  await hub.admin.apply([buildAuthorization('denied', identity, { files: ['db/*'], dangling: ['**'] })]);
  responsesByCause['key-not-allowed'] = await requestFromStore('files');
  responsesByCause['store-not-allowed'] = await requestFromStore('unlisted');
  responsesByCause['dangling-store'] = await requestFromStore('dangling');
  responsesByCause['unknown-store'] = await requestFromStore('none');

  expect(Object.keys(responsesByCause).sort()).toEqual(Object.keys(DENIAL_MESSAGES).sort());
  for (const [cause, response] of Object.entries(responsesByCause)) {
    expect(response.body, cause).toEqual({
      code: 'Forbidden',
      reason: 'Forbidden',
      message: `no policy lets ${username} of eu read that key`,
    });
    expect(await getOutcome(response)).toBe(`403 ${cause}`);
  }
});

test.each(['/secretstore', '/secretstore/files/secret/db', '/secretstores/files/secrets/db', '/api/clusters/x', '/'])(
  'the mistyped route %s is not 404',
  async (path) => expect(await getOutcome(sendToPath(path))).toBe('400 unknown-route'),
);

test.each([
  'pushed value',
  '{"password": "pushed"}',
  '[]',
  '{"remoteRef": {"key": null}}',
  '{"remoteRef": {"key": "db/creds"}, "value": "pushed"}',
  '{"remoteRef": {"remoteKey": "db/creds"}}',
])('the body %s is not a read request, and is not echoed', async (body) => {
  const response = await sendToPath('/secretstore/files/secrets/db/creds', { body });
  expect(response.status).toBe(400);
  expect(response.text + JSON.stringify(await hub.waitForAuditRecord(response))).not.toContain('pushed');
});

test('identity headers are ignored', async () => {
  const claimedUser = 'system:serviceaccount:app:eso';
  const headers = {
    'Impersonate-User': claimedUser,
    'X-Remote-User': claimedUser,
    'X-Forwarded-User': claimedUser,
    authorization: `Bearer ${hub.token}`,
  };
  const response = await hub.requestSecret(
    { key: 'db/creds' },
    { token: await hub.signToken({ sub: 'system:serviceaccount:web:x' }), headers },
  );
  expect(await hub.waitForAuditRecord(response)).toMatchObject({
    outcome: 'denied',
    principal: 'system:serviceaccount:web:x',
  });
  expect((await hub.requestSecret({ key: 'db/creds' }, { headers: { 'Impersonate-User': 'other' } })).status).toBe(200);
});

test("an Issuer's token is rejected by the broker, and an unavailable issuer is 503", async ({ onTestFinished }) => {
  const otherIssuer = await startTokenIssuer({ audience: AUDIENCE, algorithm: 'ES256' });
  onTestFinished(otherIssuer.stop);
  const token = await otherIssuer.signToken({ sub: 'system:serviceaccount:app:eso' });
  await hub.admin.apply([otherIssuer.buildManifest('eu', { type: 'kubernetes' })]);
  expect((await hub.requestSecret({ key: 'db/creds' }, { token })).status).toBe(401);
  otherIssuer.setBehaviour('fail');
  await hub.admin.apply([buildFederationServer('other', [{ name: 'down', issuerURL: otherIssuer.url }])]);
  expect((await hub.requestSecret({ key: 'db/creds' }, { token })).status).toBe(503);
});

test('a CI job is authorized by its claims, until its policy is deleted', async () => {
  const identity = { oidc: { issuer: 'eu', claims: { repository: 'acme/app', ref: 'refs/heads/main' } } };
  await hub.admin.apply([buildAuthorization('deploy', identity, { files: ['billing/*'] })]);
  async function getStatusForRef(ref) {
    const token = await hub.signToken({ sub: `repo:acme/app:ref:${ref}`, repository: 'acme/app', ref });
    return (await hub.requestSecret({ key: 'billing/db' }, { token })).status;
  }
  expect(await getStatusForRef('refs/heads/main')).toBe(200);
  expect(await getStatusForRef('refs/heads/fix')).toBe(403);
  await hub.admin.delete('federationauthorizations', 'deploy');
  expect(await getStatusForRef('refs/heads/main')).toBe(403);
});

test('a store that requires a client certificate accepts only one from the client CA', async () => {
  const strictStore = {
    name: 'strict',
    secretStoreRef: { kind: 'ClusterSecretStore', name: 'files' },
    requireClientCertificate: true,
  };
  await hub.admin.apply([
    buildFederationServer('strict', [], [strictStore]),
    buildAuthorization('strict', POD_IDENTITY, { strict: ['db/*'] }),
  ]);
  const untrustedCa = await createCa({ commonName: 'untrusted' });
  const getOutcomeWith = (options) =>
    getOutcome(hub.requestSecret({ key: 'db/creds' }, { store: 'strict', ...options }));
  expect(await getOutcomeWith(await clientCa.issueClient({ commonName: 'app' }))).toBe('200 served');
  expect(await getOutcomeWith(await untrustedCa.issueClient({ commonName: 'app' }))).toBe(
    '403 client-certificate-required',
  );
  expect(await getOutcomeWith({ headers: { 'x-forwarded-client-cert': 'CN=app' } })).toBe(
    '403 client-certificate-required',
  );
});

test("a store's credential is sent only to the server that it is bound to", async ({ onTestFinished }) => {
  const receivedTokens = [];
  const startMockVault = (name) =>
    startServer(({ headers }, response) => {
      receivedTokens.push(`${name} ${headers['x-vault-token']}`);
      response.end('{"data": {}}');
    });
  const [firstVault, secondVault] = await Promise.all([startMockVault('first'), startMockVault('second')]);
  onTestFinished(() => Promise.all([firstVault.stop(), secondVault.stop()]));
  const applyStore = ({ url }) => {
    const auth = { tokenSecretRef: { name: 'vault', key: 'token' } };
    return hub.admin.apply([
      buildClusterSecretStore('kv', { vault: { server: url, path: 'kv', version: 'v1', auth } }),
    ]);
  };
  const getReadOutcome = () => getOutcome(hub.requestSecret({ key: 'db' }, { store: 'kv' }));
  await hub.admin.apply([
    buildFederationServer('kv', [], ['kv']),
    buildAuthorization('kv', POD_IDENTITY, { kv: ['*'] }),
  ]);
  expect(await getReadOutcome()).toBe('403 dangling-store');

  await hub.admin.setStoreCredential('vault', 'token', 'one\n');
  expect((await applyStore(firstVault))[0].warnings).toEqual([]);
  expect(await getReadOutcome()).toBe('200 served');
  expect((await applyStore(secondVault))[0].warnings).toEqual([
    expect.stringContaining('store credential set vault token'),
  ]);
  expect(await getReadOutcome()).toBe('503 credential-for-another-server');
  await hub.admin.setStoreCredential('vault', 'token', 'two');
  expect(await getReadOutcome()).toBe('200 served');
  await hub.admin.deleteStoreCredential('vault', 'token');
  expect(await getReadOutcome()).toBe('503 credential-missing');
  expect(receivedTokens).toEqual(['first one', 'second two']);
});

test('a store check requires a ticket', async () => {
  expect(await hub.admin.checkStores(['files', 'none'])).toEqual([
    { store: 'files' },
    { store: 'none', problem: expect.stringContaining('no FederationServer') },
  ]);
  expect(await getOutcome(sendToPath('/secretstore/files/check'))).toBe('401 invalid-ticket');
});
