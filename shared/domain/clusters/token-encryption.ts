import type { EncryptionContext } from '../../platform/encryption/encryption.ts';
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import type { TokenPurpose } from './modes.ts';
import type { StoredCluster } from './storage.ts';

/** A token decrypts only for the server that it was validated against, so no edit of a Cluster can send it elsewhere. */
export function buildTokenEncryptionContext(
  purpose: TokenPurpose,
  { metadata, spec }: StoredCluster,
): EncryptionContext {
  if (!spec.server) throw new FleetgateError('Invalid', `cluster ${metadata.name} has no server`);
  return { purpose, uid: metadata.uid, server: spec.server };
}
