import type { CachedReader } from '../../platform/cache/table-cache.ts';
import { getCluster } from '../clusters/repository.ts';
import { type Caller, createUnauthorizedError } from '../identity/caller.ts';
import { getIssuer } from '../identity/repository.ts';
import { matchesTokenHash, parseCredentialId } from './credential.ts';
import { getCredential } from './repository.ts';

/** Returns the caller that a hub credential's token stands for, or throws `Unauthorized`. */
export async function verifyCredential(reader: CachedReader, token: string): Promise<Caller> {
  const id = parseCredentialId(token);
  const credential = id && (await getCredential(reader, id));
  if (!credential || !matchesTokenHash(token, credential)) {
    throw createUnauthorizedError('credential-unknown', 'the hub credential is mistyped, or has been revoked');
  }
  const expiresAt = Date.parse(credential.expiresAt);
  if (expiresAt <= reader.clock.now()) {
    throw createUnauthorizedError('credential-expired', `the hub credential expired at ${credential.expiresAt}`);
  }
  reader.limitExpiry(expiresAt);

  const { issuerUid, clusterUid } = credential;
  const [issuer, cluster] = await Promise.all([
    issuerUid ? getIssuer(reader, credential.issuer) : undefined,
    clusterUid ? getCluster(reader, credential.cluster ?? '') : undefined,
  ]);
  if ((issuerUid && issuer?.metadata.uid !== issuerUid) || (clusterUid && cluster?.metadata.uid !== clusterUid)) {
    throw createUnauthorizedError('credential-orphaned', "the hub credential's issuer or cluster has been deleted");
  }
  return {
    issuer: credential.issuer,
    username: credential.user,
    groups: ['system:authenticated'],
    expiresAt,
    onlyCluster: credential.cluster,
    credentialId: id,
  };
}
