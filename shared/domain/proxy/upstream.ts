import { LRUCache } from 'lru-cache';
import type { CachedReader } from '../../platform/cache/table-cache.ts';
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import { getEncryptedToken } from '../clusters/repository.ts';
import type { StoredCluster } from '../clusters/storage.ts';
import { buildTokenEncryptionContext } from '../clusters/token-encryption.ts';
import { type ClusterStreamClient, openClusterStreamClient } from '../clusters/transport.ts';
import type { ProxyDependencies } from './dependencies.ts';

const MAX_CACHED_UPSTREAMS = 1000;
const UPSTREAM_TTL_MS = 30 * 60_000;

/** A client for a cluster's API server, and the proxy's token for that server. */
export interface Upstream {
  client: ClusterStreamClient;
  token: string;
}

/** All callers of a cluster share its connection pool and its decrypted token, since decryption is a call to KMS. */
export function createUpstreamCache({ decryptor, outbound }: Pick<ProxyDependencies, 'decryptor' | 'outbound'>) {
  const upstreams = new LRUCache<string, Upstream, { cluster: StoredCluster; encryptedToken: string }>({
    max: MAX_CACHED_UPSTREAMS,
    ttl: UPSTREAM_TTL_MS,
    ignoreFetchAbort: true,
    async fetchMethod(_key, _staleValue, { context: { cluster, encryptedToken } }) {
      const [token, client] = await Promise.all([
        decryptor.decrypt(buildTokenEncryptionContext('proxy', cluster), encryptedToken),
        openClusterStreamClient(outbound, cluster),
      ]);
      return { client, token };
    },
  });

  return {
    async getUpstream(reader: CachedReader, cluster: StoredCluster): Promise<Upstream> {
      const { name, uid, resourceVersion } = cluster.metadata;
      const encryptedToken = await getEncryptedToken(reader, uid, 'proxy');
      if (!encryptedToken) {
        const message = `cluster ${name} has no tokens yet; an admin can run: fleetgate cluster rotate ${name}`;
        throw new FleetgateError('Unavailable', message, { reason: 'no-tokens' });
      }
      const cacheKey = `${uid}:${resourceVersion}:${encryptedToken}`;
      return upstreams.forceFetch(cacheKey, { context: { cluster, encryptedToken } });
    },
  };
}
