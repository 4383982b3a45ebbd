import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createSigningKey } from '../../../lab/token-issuer.ts';
import { POD_IDENTITY, startFederatedHub } from '../../broker/federated-hub.ts';
import { buildAuthorization, buildClusterSecretStore, buildFederationServer } from '../../broker/manifests.ts';

let hub;
let admin;

beforeAll(async () => {
  hub = await startFederatedHub(['db/*']);
  admin = hub.admin;
});
afterAll(() => hub?.stop());

const applyDryRun = (...manifests) => admin.apply(manifests, { dryRun: true });
const SHARED_ISSUER_URL = 'https://kubernetes.default.svc.cluster.local';
const buildInlineKeyIssuer = async (name) => ({
  name,
  issuerURL: SHARED_ISSUER_URL,
  jwks: { keys: [(await createSigningKey('ES256')).jwk] },
});

describe('FederationServers', () => {
  test('a name must be unique within a server, a request and the hub', async () => {
    const [issuerA, issuerEu] = await Promise.all([buildInlineKeyIssuer('a'), buildInlineKeyIssuer('eu')]);
    await expect(applyDryRun(buildFederationServer('one', [issuerA, issuerA]))).rejects.toThrow('a is used twice');
    await expect(
      applyDryRun(buildFederationServer('one', [], ['s']), buildFederationServer('two', [], ['s'])),
    ).rejects.toThrow('s is already used by');
    await expect(applyDryRun(buildFederationServer('one', [issuerEu]))).rejects.toThrow(
      'eu is already used by FederationServer default',
    );
    await expect(applyDryRun(buildFederationServer('one', [], ['files']))).rejects.toThrow(
      'exposedStores[0].name: files is already used',
    );
  });

  test('issuers may share an iss only when their keys or audiences differ', async () => {
    const [issuerA, issuerB] = await Promise.all([buildInlineKeyIssuer('a'), buildInlineKeyIssuer('b')]);
    const discoveredIssuer = { name: 'c', issuerURL: SHARED_ISSUER_URL };
    await expect(applyDryRun(buildFederationServer('one', [issuerA, { ...issuerA, name: 'copy' }]))).rejects.toThrow(
      'a signing key',
    );
    await expect(
      applyDryRun(buildFederationServer('one', [issuerA]), buildFederationServer('two', [discoveredIssuer])),
    ).rejects.toThrow('distinct audiences');
    await admin.apply([buildFederationServer('one', [issuerA, issuerB])]);
    await expect(applyDryRun(buildFederationServer('two', [{ ...issuerA, name: 'copy' }]))).rejects.toThrow(
      'a signing key',
    );
    await expect(applyDryRun(buildFederationServer('two', [discoveredIssuer]))).rejects.toThrow('distinct audiences');
    await applyDryRun(buildFederationServer('two', [{ ...discoveredIssuer, audiences: ['c'] }]));
    await applyDryRun(buildFederationServer('one', [{ ...issuerA, name: 'renamed' }]));
    await admin.delete('federationservers', 'one');
    await applyDryRun(buildFederationServer('two', [discoveredIssuer]));
  });

  test('an issuer moves from one server to another in one request, and is not trusted once its entry is deleted', async () => {
    const issuerEu = { name: 'eu', issuerURL: hub.issuer.url };
    const getReadStatus = async () => (await hub.requestSecret({ key: 'db/none' })).status;
    onTestFinished(() => admin.apply([buildFederationServer('default', [issuerEu], ['files'])]));
    await admin.apply([buildFederationServer('moved', [issuerEu]), buildFederationServer('default', [], ['files'])]);
    expect(await getReadStatus()).toBe(404);
    await admin.delete('federationservers', 'moved');
    expect(await getReadStatus()).toBe(401);
  });

  test.each([
    [{ kind: 'SecretStore', name: 'team', namespace: 'a' }, 'a', true],
    [{ name: 'team', namespace: 'a' }, undefined, true],
    [{ name: 'team' }, 'default', true],
    [{ name: 'team', namespace: 'a' }, 'b', false],
  ])('the reference %j and a SecretStore in namespace %s', async (secretStoreRef, namespace, isResolvable) => {
    const store = {
      ...buildClusterSecretStore('team', { directory: {} }),
      kind: 'SecretStore',
      metadata: { name: 'team', namespace },
    };
    const [{ warnings }] = await applyDryRun(
      buildFederationServer('team', [], [{ name: 'team', secretStoreRef }]),
      store,
    );
    expect(warnings).toHaveLength(isResolvable ? 0 : 1);
  });
});

describe('FederationAuthorizations', () => {
  test('a dangling reference is accepted, and is reported until it resolves', async () => {
    const policy = buildAuthorization(
      'early',
      { kubernetes: { issuer: 'late', serviceAccount: 'a/b' } },
      { late: ['*'] },
    );
    const getValidationErrors = async () => (await admin.get('federationauthorizations', 'early')).status.problems;
    const [{ warnings }] = await admin.apply([policy]);
    expect(warnings).toEqual([
      expect.stringContaining('issuer named late'),
      expect.stringContaining('store named late'),
    ]);
    expect(await getValidationErrors()).toEqual(warnings);
    const server = buildFederationServer('late', [await buildInlineKeyIssuer('late')], ['late']);
    const [policyResult] = await admin.apply([policy, server]);
    onTestFinished(() => admin.delete('federationservers', 'late'));
    expect(policyResult.warnings).toEqual([]);
    expect(await getValidationErrors()).toEqual([]);
  });

  test('a rule for a public issuer must bind a claim that is known to name the owner', async () => {
    const github = buildFederationServer('ci', [
      { name: 'github', issuerURL: 'https://token.actions.githubusercontent.com' },
    ]);
    const buildPolicy = (claims) => buildAuthorization('ci', { oidc: { issuer: 'github', claims } }, { files: ['*'] });
    await expect(applyDryRun(buildPolicy({ check_run_id: '1' }), github)).rejects.toThrow(
      'anyone can get a token from issuer github',
    );
    await applyDryRun(buildPolicy({ repository_owner_id: '1' }), github);
  });

  test('a malformed pattern is rejected with its field path', async () => {
    await expect(applyDryRun(buildAuthorization('p', POD_IDENTITY, { files: ['ok', 'db/[a'] }))).rejects.toThrow(
      'spec.allow[0].keys[1]',
    );
  });

  test('the check names the rule or the reason, as the broker would decide', async () => {
    const checkAccess = (overrides) =>
      admin.checkSecretAccess({ issuer: 'eu', serviceAccount: 'app/eso', store: 'files', key: 'db/x', ...overrides });
    expect(await checkAccess()).toEqual({
      allowed: true,
      policy: 'app',
      rule: 0,
      pattern: 'db/*',
      requireClientCertificate: false,
    });
    expect(await checkAccess({ key: 'web/x' })).toMatchObject({ allowed: false, reason: 'key-not-allowed' });
    expect(await checkAccess({ issuer: 'us' })).toMatchObject({ allowed: false, reason: 'unknown-issuer' });
    await expect(checkAccess({ key: 'db/../x' })).rejects.toThrow('segment');
  });
});

const TOKEN_REFERENCE = { name: 'login', key: 'token' };
const VAULT_CONFIG = { server: 'https://vault.example.com', path: 'secret' };

test.each([
  [{ doppler: {} }, /provider\.doppler: is not supported; use one of aws, vault/],
  [
    { vault: { ...VAULT_CONFIG, auth: { kubernetes: { role: 'eso' } } } },
    /auth\.kubernetes: is not supported; use iam/,
  ],
  [
    { vault: { ...VAULT_CONFIG, server: 'http://vault.example.com', auth: { tokenSecretRef: TOKEN_REFERENCE } } },
    /must use https/,
  ],
  [
    { vault: { ...VAULT_CONFIG, auth: { tokenSecretRef: TOKEN_REFERENCE }, headers: { 'X-Vault-Token': 't' } } },
    /holds no credential/,
  ],
  [
    { aws: { service: 'SecretsManager', region: 'eu-west-1', auth: { jwt: {} } } },
    /jwt: is not supported; leave it out/,
  ],
  [{ aws: { service: 'CertificateManager', region: 'eu-west-1' } }, /CertificateManager is not supported/],
  [{ aws: { service: 'SecretsManager' } }, /region: is required/],
  [
    { kubernetes: { auth: { serviceAccount: { name: 'eso' } } } },
    /serviceAccount: is not supported.*token\.bearerToken/,
  ],
  [{ gcpsm: { projectID: 'p', auth: { workloadIdentity: {} } } }, /workloadIdentity: is not supported; use secretRef/],
  [
    { azurekv: { vaultUrl: VAULT_CONFIG.server, authType: 'WorkloadIdentity' } },
    /WorkloadIdentity is not supported; use authType/,
  ],
  [{}, /exactly one of/],
])('the store %j is rejected with an error that names the field', async (provider, message) => {
  await expect(applyDryRun(buildClusterSecretStore('s', provider))).rejects.toThrow(message);
});

test('a store with the fields that kubectl adds is accepted', async () => {
  const { spec, ...store } = buildClusterSecretStore('s', {
    vault: { ...VAULT_CONFIG, auth: { tokenSecretRef: { ...TOKEN_REFERENCE, namespace: 'eso' } } },
  });
  const metadata = { name: 's', generation: 3, managedFields: [], finalizers: ['x'] };
  const [{ warnings }] = await applyDryRun({
    ...store,
    metadata,
    spec: { ...spec, refreshInterval: 0, conditions: [] },
    status: {},
  });
  expect(warnings).toEqual(['its credential login/token is not set; run: fleetgate store credential set login token']);
});
