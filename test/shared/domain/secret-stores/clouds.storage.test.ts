import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createAzureBackend, createGcpBackend } from './backends.ts';
import { startAzureMock, startGcpMock } from './cloud-mocks.ts';
import { BINARY_VALUE, connectStore, defineStoreContract } from './contract.ts';

const AZURE_CLIENT_SECRET = 's3cret&=+';

let gcp;
let azure;
let gcpBackend;
let azureBackend;

beforeAll(async () => {
  [gcp, azure] = await Promise.all([startGcpMock(), startAzureMock(AZURE_CLIENT_SECRET)]);
  gcpBackend = createGcpBackend(gcp);
  azureBackend = createAzureBackend(azure, AZURE_CLIENT_SECRET);
});
afterAll(() => Promise.all([gcp?.stop(), azure?.stop()]));

describe('GCP Secret Manager', () => {
  defineStoreContract(() => gcpBackend, {
    preservesJson: true,
    rawValues: ['', BINARY_VALUE],
    connectToUrl: (endpoint) => connectStore(gcpBackend, { endpoint }),
  });

  test('a wrong project, or a credential that is not a key file, is a failure', async () => {
    expect(await (await connectStore(gcpBackend, { projectID: 'other' })).getOutcome('db')).toBe('502 store-failed');
    await expect(connectStore(gcpBackend, {}, { 'key.json': 'hunter2' })).rejects.toThrow(
      "not a service account's JSON key file",
    );
  });

  test('skips a disabled latest version only with LatestOrFetch', async () => {
    gcp.secrets.set('rotated', ['first', 'second', null]);
    expect(await (await connectStore(gcpBackend)).getOutcome('rotated')).toBe('422 no-such-version');
    expect(
      await (await connectStore(gcpBackend, { secretVersionSelectionPolicy: 'LatestOrFetch' })).readValue('rotated'),
    ).toBe('second');
  });
});

describe('Azure Key Vault', () => {
  defineStoreContract(() => azureBackend, {
    preservesJson: true,
    rawValues: [''],
    connectToUrl: (vaultUrl) => connectStore(azureBackend, { vaultUrl }),
  });

  test("reads certificates and keys by ESO's prefixes", async () => {
    azure.secrets
      .set('certificates/tls', [{ cer: BINARY_VALUE.toString('base64') }])
      .set('keys/sign', [{ key: { kty: 'EC' } }]);
    const { readResponse, readValue, getOutcome } = await connectStore(azureBackend);
    expect(await readResponse('cert/tls')).toEqual({ value: BINARY_VALUE.toString('base64'), encoding: 'base64' });
    expect(await readValue('key/sign', { property: 'kty' })).toBe('EC');
    expect(await getOutcome('secret/tls')).toBe('404 secret-absent');
  });

  test('a wrong client secret is rejected', async () => {
    expect(await (await connectStore(azureBackend, {}, { id: 'broker', secret: 'x' })).getOutcome('db')).toBe(
      '502 store-refused',
    );
  });
});

test.each(['GCP', 'Azure'])(
  '%s: one login serves every read until it is revoked, and a key cannot name another operation',
  async (cloudName) => {
    const { cloud, backend } =
      cloudName === 'GCP' ? { cloud: gcp, backend: gcpBackend } : { cloud: azure, backend: azureBackend };
    await backend.put('shared-login', 'value');
    const { readValue, getOutcome } = await connectStore(backend);
    const initialLoginCount = cloud.loginCount;
    await Promise.all([readValue('shared-login'), readValue('shared-login'), readValue('shared-login')]);
    expect(cloud.loginCount).toBe(initialLoginCount + 1);
    cloud.tokens.clear();
    expect(await readValue('shared-login')).toBe('value');
    expect(cloud.loginCount).toBe(initialLoginCount + 2);
    expect(await getOutcome('shared-login/versions')).toBe('400 invalid-key');
  },
);
