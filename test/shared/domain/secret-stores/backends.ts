/**
 * A backend is one kind of store that a test can write to. It has a `provider`, the `credentials` that the provider
 * references (by key, all under the name `login`), `put(key, content)`, which returns the new version if the store has
 * versions, and `remove(key)`.
 */
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  CreateSecretCommand,
  DeleteSecretCommand,
  PutSecretValueCommand,
  SecretsManagerClient,
} from '@aws-sdk/client-secrets-manager';
import { DeleteParameterCommand, PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { buildRole, buildRoleBinding, buildRule, buildServiceAccount } from '../../../lab/rbac-objects.ts';
import { createTempDirectory } from '../../../lab/temp-files.ts';
import { waitUntil } from '../../../lab/wait-until.ts';

export const buildSecretRef = (key: string) => ({ name: 'login', key });

export function createDirectoryBackend(root = createTempDirectory('secrets')) {
  return {
    root,
    provider: { directory: {} },
    async put(key, content) {
      mkdirSync(dirname(join(root, key)), { recursive: true });
      writeFileSync(join(root, key), content);
    },
    remove: async (key) => rmSync(join(root, key)),
  };
}

/** Creates a KV mount, and a token that can only read its secrets. */
export async function createVaultBackend(vault, version: 'v1' | 'v2') {
  const path = `team/kv-${version}`;
  await vault.callVault(`sys/mounts/${path}`, { body: { type: 'kv', options: { version: version.slice(1) } } });
  await vault.callVault(`sys/policy/read-${version}`, {
    body: { policy: `path "${path}/${version === 'v2' ? 'data/' : ''}*" { capabilities = ["read"] }` },
  });
  const { auth } = await vault.callVault('auth/token/create', { body: { policies: [`read-${version}`] } });
  const buildSecretPath = (key) =>
    [path, ...(version === 'v2' ? ['data'] : []), ...key.split('/').filter(Boolean).map(encodeURIComponent)].join('/');
  // A new KV v2 engine briefly rejects requests.
  if (version === 'v2') await waitUntil(() => vault.callVault(`${path}/config`));
  return {
    provider: { vault: { server: vault.url, path, version, auth: { tokenSecretRef: buildSecretRef('token') } } },
    credentials: { token: auth.client_token },
    async put(key, json) {
      const response = await vault.callVault(buildSecretPath(key), {
        body: version === 'v2' ? `{"data": ${json}}` : json,
      });
      return response?.data.version.toString();
    },
    remove: (key) => vault.callVault(buildSecretPath(key), { method: 'DELETE' }),
  };
}

/** Creates `namespace`, and a ServiceAccount that can only get its Secrets. */
export async function createKubernetesBackend(cluster, namespace = 'secrets-hub') {
  await cluster.createNamespaces(namespace);
  await cluster.applyObjects(
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name: 'broker' } },
    buildRole(namespace, 'read-secrets', [buildRule(['get'], ['secrets'])]),
    buildRoleBinding(namespace, 'broker', 'read-secrets', [buildServiceAccount('broker', namespace)], 'Role'),
  );
  const buildSecret = (name, fields = {}) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { namespace, name },
    data: Object.fromEntries(
      Object.entries(fields).map(([entryName, value]) => [entryName, Buffer.from(value).toString('base64')]),
    ),
  });
  const server = { url: cluster.url, caBundle: btoa(cluster.ca) };
  return {
    provider: {
      kubernetes: { server, remoteNamespace: namespace, auth: { token: { bearerToken: buildSecretRef('bearer') } } },
    },
    credentials: { bearer: await cluster.createServiceAccountToken(namespace, 'broker') },
    put: (name, json) => cluster.applyObjects(buildSecret(name, JSON.parse(json))),
    remove: (name) => cluster.deleteObjects(buildSecret(name)),
  };
}

/** This differs from the region that the broker runs in. */
const STORE_REGION = 'eu-north-1';

export function createSecretsManagerBackend(aws, region = STORE_REGION) {
  const client = new SecretsManagerClient({ ...aws.clientConfig, region });
  return {
    provider: { aws: { service: 'SecretsManager', region } },
    async put(Name, content) {
      const value = typeof content === 'string' ? { SecretString: content } : { SecretBinary: content };
      const { VersionId } = await client
        .send(new CreateSecretCommand({ Name, ...value }))
        .catch(() => client.send(new PutSecretValueCommand({ SecretId: Name, ...value })));
      return `uuid/${VersionId}`;
    },
    remove: (SecretId) => client.send(new DeleteSecretCommand({ SecretId })),
  };
}

export function createParameterStoreBackend(aws, region = STORE_REGION) {
  const client = new SSMClient({ ...aws.clientConfig, region });
  return {
    provider: { aws: { service: 'ParameterStore', region } },
    async put(Name, Value) {
      return String(
        (await client.send(new PutParameterCommand({ Name, Value, Type: 'SecureString', Overwrite: true }))).Version,
      );
    },
    remove: (Name) => client.send(new DeleteParameterCommand({ Name })),
  };
}

function addVersion({ secrets }, name, version) {
  secrets.set(name, [...(secrets.get(name) ?? []), version]);
  return String(secrets.get(name).length);
}

export function createGcpBackend(gcp) {
  const auth = { secretRef: { secretAccessKeySecretRef: buildSecretRef('key.json') } };
  return {
    provider: { gcpsm: { projectID: 'acme', endpoint: gcp.url, auth } },
    credentials: { 'key.json': gcp.keyFile },
    put: async (name, content) => addVersion(gcp, name, content),
    remove: async (name) => gcp.secrets.delete(name),
  };
}

export function createAzureBackend(azure, clientSecret) {
  const authSecretRef = { clientId: buildSecretRef('id'), clientSecret: buildSecretRef('secret') };
  const customCloudConfig = { activeDirectoryEndpoint: azure.url };
  return {
    provider: { azurekv: { vaultUrl: `${azure.url}/`, tenantId: 'acme', authSecretRef, customCloudConfig } },
    credentials: { id: 'broker', secret: clientSecret },
    put: async (name, value) => addVersion(azure, `secrets/${name}`, { value }).padStart(32, '0'),
    remove: async (name) => azure.secrets.delete(`secrets/${name}`),
  };
}
