import type { Reader } from '../../platform/table/reader.ts';
import { assertCanonicalKey } from '../secret-stores/secret-key.ts';
import type { SecretAccessQuery, SecretAccessResult } from './access-check-schema.ts';
import { DENIAL_MESSAGES, decideSecretAccess } from './decision.ts';
import { findCandidatePolicies } from './policy-repository.ts';
import type { IssuerEntry } from './server-entries.ts';
import { getIssuerEntries, resolveStore } from './server-repository.ts';
import type { Workload } from './workload.ts';

/** Returns what the broker would decide for a valid token with the identity in `query`. It calls no store. */
export async function checkSecretAccess(reader: Reader, query: SecretAccessQuery): Promise<SecretAccessResult> {
  const { store, key } = query;
  assertCanonicalKey(key);
  const [issuer] = await getIssuerEntries(reader, [query.issuer]);
  if (!issuer) {
    return { allowed: false, reason: 'unknown-issuer', message: 'no FederationServer trusts an issuer of this name' };
  }

  const workload = buildWorkload(query, issuer);
  const [policies, resolvedStore] = await Promise.all([
    findCandidatePolicies(reader, workload),
    resolveStore(reader, store),
  ]);
  const decision = decideSecretAccess({ workload, store, key }, policies, resolvedStore);
  if (!decision.allowed) return { ...decision, message: DENIAL_MESSAGES[decision.reason] };
  return { ...decision, requireClientCertificate: resolvedStore?.entry.requireClientCertificate ?? false };
}

function buildWorkload({ serviceAccount, claims }: SecretAccessQuery, issuer: IssuerEntry): Workload {
  const subjectClaim = serviceAccount && { sub: `system:serviceaccount:${serviceAccount.replace('/', ':')}` };
  return {
    issuer: issuer.name,
    issuerLabels: issuer.labels,
    claims: { ...claims, ...subjectClaim, iss: issuer.issuerURL },
  };
}
