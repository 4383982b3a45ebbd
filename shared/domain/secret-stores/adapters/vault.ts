import type { OutboundResponse } from '../../../platform/outbound/outbound.ts';
import {
  createInvalidKeyError,
  createMalformedResponseError,
  createNoSuchVersionError,
  createStoreError,
} from '../providers/errors.ts';
import type { ProviderConfigs } from '../providers/schema.ts';
import type { StoreClient, StoreContext } from '../providers/store-client.ts';
import { encodePath, parseResponseBody } from './http.ts';
import { getObjectText } from './json-text.ts';
import { createVaultSession, createVaultStatusError } from './vault-session.ts';

interface MountResponse {
  data: { path?: string; type?: string; options?: { version?: string } | null } | null;
}

interface NotFoundResponse {
  errors: unknown[];
  data: { metadata?: unknown } | null;
}

/**
 * Reads from KV versions 1 and 2 of Vault and OpenBao. Unlike ESO, it never strips the mount's name or `data/` from a
 * key, because a secret with two names could be read under the one that a policy did not intend.
 */
export function createVaultClient(config: ProviderConfigs['vault'], context: StoreContext): StoreClient {
  const { fetchPath } = createVaultSession(config, context);
  const isVersioned = config.version === 'v2';
  const configuredMount = config.path && encodePath(config.path);

  /** Returns the KV mount that contains `path`. A token may look up any mount in which it has some permission. */
  async function lookUpMount(path: string): Promise<string> {
    const response = await fetchPath(`sys/internal/ui/mounts/${path}`);
    if (response.status >= 500) throw createVaultStatusError(response.status);
    const { path: mount, type, options } = parseResponseBody<MountResponse>(response).data ?? {};
    const isKvEngine = type === 'kv' || type === 'generic';
    const hasExpectedVersion = (options?.version === '2') === isVersioned;
    if (mount && isKvEngine && hasExpectedVersion) return encodePath(mount);
    throw createStoreError(
      'store-misconfigured',
      `Vault has no KV ${config.version} engine there that the broker's credential may read; check the store's path and version`,
    );
  }

  /** In KV v2, `path` must be exactly the mount. With `secret/data`, every secret would appear to be absent. */
  async function assertValidMount(path: string): Promise<void> {
    const mount = await lookUpMount(path);
    if (!isVersioned || mount === path) return;
    throw createStoreError(
      'store-misconfigured',
      `the store's path must be the mount alone: ${decodeURIComponent(mount)}`,
    );
  }

  async function resolveKey(key: string): Promise<{ mount: string; name: string }> {
    const path = encodePath(key);
    if (configuredMount) return { mount: configuredMount, name: path };
    // The caller chooses the mount, so the lookup must rule out other engines, such as `auth/token` and `sys`.
    const mount = await lookUpMount(path);
    if (!path.startsWith(`${mount}/`)) throw createInvalidKeyError('must be a mount and the name of a secret in it');
    return { mount, name: path.slice(mount.length + 1) };
  }

  return {
    async readSecret(key, version) {
      if (version && !isVersioned) throw createNoSuchVersionError('KV v1 has no versions');
      if (version && !/^\d{1,9}$/.test(version)) throw createNoSuchVersionError('a version in Vault is a number');
      const { mount, name } = await resolveKey(key);
      const path = isVersioned ? `${mount}/data/${name}` : `${mount}/${name}`;
      const response = await fetchPath(version ? `${path}?version=${version}` : path);

      if (response.status === 404) {
        // A v1 engine that is read as v2 sends the same response as for a missing secret.
        await assertValidMount(mount);
        if (isSecretAbsent(response)) return undefined;
      }
      if (response.status !== 200) throw createVaultStatusError(response.status);
      const secret = getObjectText(response.body.toString(), isVersioned ? ['data', 'data'] : ['data']);
      if (secret === undefined) throw createMalformedResponseError('Vault');
      return secret;
    },

    async checkConnection() {
      const { status } = await fetchPath('sys/internal/ui/mounts');
      if (status !== 200) throw createVaultStatusError(status);
      if (configuredMount) await assertValidMount(configuredMount);
    },
  };
}

/** Vault sends an empty list of errors for a secret that never existed, and only metadata for a deleted or destroyed one. */
function isSecretAbsent(response: OutboundResponse): boolean {
  const { errors, data } = parseResponseBody<NotFoundResponse>(response);
  return errors?.length === 0 || data?.metadata !== undefined;
}
