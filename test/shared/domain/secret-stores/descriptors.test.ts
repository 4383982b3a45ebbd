import { join } from 'node:path';
import { build } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { getCredentialServer } from '../../../../shared/domain/secret-stores/credentials.ts';
import { resolveProvider } from '../../../../shared/domain/secret-stores/descriptors.ts';

const VAULT = { vault: { server: 'https://vault.example.com:8200/prefix/' } };
const KUBERNETES = { kubernetes: { server: { url: 'https://api.example.com:443' } } };
const PRIVATE_GCP = { gcpsm: { endpoint: 'https://private.example.com/gcp' } };
const AZURE = { azurekv: { vaultUrl: 'https://acme.vault.azure.net/' } };
const AZURE_STACK = {
  azurekv: { ...AZURE.azurekv, customCloudConfig: { activeDirectoryEndpoint: 'https://login.example.com/adfs' } },
};

// Stored encryption contexts contain this text, so changing it would make existing credentials unusable.
test.each([
  [{ aws: { service: 'SecretsManager' } }, 'aws'],
  [{ aws: { service: 'ParameterStore' } }, 'aws'],
  [VAULT, 'https://vault.example.com:8200'],
  [KUBERNETES, 'https://api.example.com'],
  [{ gcpsm: {} }, 'https://googleapis.com'],
  [PRIVATE_GCP, 'https://private.example.com'],
  [AZURE, 'https://acme.vault.azure.net'],
  [AZURE_STACK, 'https://acme.vault.azure.net+https://login.example.com'],
])('the credentials of %j are bound to %s', (provider, expectedServer) => {
  expect(getCredentialServer(provider)).toBe(expectedServer);
});

test.each([
  [VAULT, ['server']],
  [KUBERNETES, ['server.url']],
  [PRIVATE_GCP, ['endpoint']],
  [AZURE_STACK, ['vaultUrl', 'customCloudConfig.activeDirectoryEndpoint']],
])('the outbound URLs of %j are the fields %j', (provider, fieldPaths) => {
  const { descriptor, config } = resolveProvider(provider);
  const getField = (path) => path.split('.').reduce((value, name) => value[name], config);
  expect(descriptor.getOutboundUrls(config)).toEqual(
    Object.fromEntries(fieldPaths.map((path) => [path, getField(path)])),
  );
});

test("a default namespace applies only if the Kubernetes store's remoteNamespace is absent", () => {
  const { descriptor, config } = resolveProvider(KUBERNETES);
  expect(descriptor.applyDefaultNamespace(config, 'default-value')).toMatchObject({ remoteNamespace: 'default-value' });
  const explicitConfig = { ...config, remoteNamespace: 'explicit' };
  expect(descriptor.applyDefaultNamespace(explicitConfig, 'default-value')).toEqual(explicitConfig);
});

test('a provider with no descriptor is an error, and is not treated as another provider', () => {
  expect(() => getCredentialServer({ doppler: {} })).toThrow(
    expect.objectContaining({ reason: 'store-misconfigured' }),
  );
});

describe('imports', () => {
  /** Lists the source files and packages that `entryPoint` imports, directly or indirectly. */
  async function listImports(entryPoint, { includeDynamic }) {
    const { metafile } = await build({
      absWorkingDir: join(import.meta.dirname, '../../../..'),
      entryPoints: [entryPoint],
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'esm',
      write: false,
      metafile: true,
    });
    const paths = new Set([entryPoint]);
    // Iteration over a Set also visits the values that are added during it.
    for (const importer of paths) {
      for (const { path, kind } of metafile.inputs[importer]?.imports ?? []) {
        if (includeDynamic || kind !== 'dynamic-import') paths.add(path);
      }
    }
    return [...paths];
  }

  test("the broker loads no store's adapter or SDK, nor zod's full build, at its cold start", async () => {
    const imports = await listImports('functions/broker/app.ts', { includeDynamic: false });
    expect(imports).toContain('shared/domain/secret-stores/descriptors.ts');
    expect(
      imports.filter((path) => /^zod$|client-(sts|ssm|secrets-manager)|adapters\/(?!json-text)/.test(path)),
    ).toEqual([]);
  });

  test('the schemas, which clients load, import no adapter', async () => {
    const imports = await listImports('shared/domain/catalog/kinds.ts', { includeDynamic: true });
    expect(imports).toContain('shared/domain/secret-stores/providers/schema.ts');
    expect(imports.filter((path) => path.includes('secret-stores/adapters/'))).toEqual([]);
  });
});
