import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import { getCapabilities } from '../clusters/modes.ts';
import { getEncryptedToken } from '../clusters/repository.ts';
import type { StoredCluster } from '../clusters/storage.ts';
import { buildTokenEncryptionContext } from '../clusters/token-encryption.ts';
import { openClusterApi } from '../clusters/transport.ts';
import type { KubernetesApi } from '../kubernetes/api.ts';
import type { SyncDependencies } from './sync-run.ts';

/** Opens the cluster's API as its scanner or, in a managed cluster, as its reconciler. */
export async function connectForSync(
  dependencies: SyncDependencies,
  cluster: StoredCluster,
  signal: AbortSignal,
): Promise<KubernetesApi> {
  const token = await getSyncToken(dependencies, cluster, signal);
  return openClusterApi(dependencies.outbound, cluster, { token, signal });
}

async function getSyncToken({ table, decryptor }: SyncDependencies, cluster: StoredCluster, signal: AbortSignal) {
  const { metadata, spec } = cluster;
  if (spec.scanner) {
    // The STS client loads only for a cluster that needs it.
    const { createEksToken } = await import('../clusters/eks-token.ts');
    return createEksToken(spec.scanner.eks, signal);
  }
  const { syncTokenPurpose: purpose = 'scanner' } = getCapabilities(spec);
  const encryptedToken = await getEncryptedToken(table.reader, metadata.uid, purpose);
  if (!encryptedToken) throw new FleetgateError('Invalid', `the hub has no ${purpose} token for this cluster`);
  return decryptor.decrypt(buildTokenEncryptionContext(purpose, cluster), encryptedToken);
}
