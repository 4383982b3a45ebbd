import { computeDigest } from '../../platform/hashing/digest.ts';
import type { Subject } from '../identity/subject.ts';
import type { ClusterIdentity } from './schema.ts';

/** How the names in one cluster's bindings become the names in one issuer's tokens. The index manifest stores it. */
export interface IdentityMapping {
  id: string;
  issuer: string;
  usernamePrefix: string;
  groupsPrefix: string;
  /** Whether ServiceAccount names are indexed. Only an issuer of type `kubernetes` asserts them. */
  serviceAccounts: boolean;
}

/** A user or group as a cluster's authorizer sees it. A ServiceAccount is the user `system:serviceaccount:…`. */
export interface BoundSubject {
  kind: Subject['kind'];
  name: string;
}

/** The API server adds this group to every authenticated request, without a prefix. */
export const AUTHENTICATED_GROUP = 'system:authenticated';

const SERVICE_ACCOUNT_PATTERNS = { User: /^system:serviceaccount:/, Group: /^system:serviceaccounts(:|$)/ };
const MAPPING_ID_LENGTH = 11;

/** The id changes when the cluster is registered again or its prefixes change, which invalidates the rows with it. */
export function computeMappingId(clusterUid: string, identity: ClusterIdentity): string {
  const { issuer, usernamePrefix = '', groupsPrefix = '' } = identity;
  return computeDigest([clusterUid, issuer, usernamePrefix, groupsPrefix]).slice(0, MAPPING_ID_LENGTH);
}

export function createMapping(
  clusterUid: string,
  identity: ClusterIdentity,
  serviceAccounts: boolean,
): IdentityMapping {
  const { issuer, usernamePrefix = '', groupsPrefix = '' } = identity;
  return { id: computeMappingId(clusterUid, identity), issuer, usernamePrefix, groupsPrefix, serviceAccounts };
}

/** Returns the subject of the mapping's issuer that a binding names, or undefined if no token can have that name. */
export function mapSubject(mapping: IdentityMapping, { kind, name: boundName }: BoundSubject): Subject | undefined {
  const { issuer } = mapping;
  if (kind === 'Group' && boundName === AUTHENTICATED_GROUP) return { issuer, kind, name: boundName };
  // Only the proxy uses tier bindings, and the access that they give is read from the grants.
  if (boundName.startsWith('fleetgate:')) return undefined;

  const prefix = kind === 'User' ? mapping.usernamePrefix : mapping.groupsPrefix;
  if (!boundName.startsWith(prefix)) return undefined;
  const name = boundName.slice(prefix.length);
  const isAssertable =
    !name.startsWith('system:') || (mapping.serviceAccounts && SERVICE_ACCOUNT_PATTERNS[kind].test(name));
  return name && isAssertable ? { issuer, kind, name } : undefined;
}
