/** `fleetgate/client`: the hub's API, typed. It runs on Node and in browsers. */

import { createAccessMethods } from './access.ts';
import { createAuditMethods } from './audit.ts';
import { createBackupMethods } from './backup.ts';
import { createClusterMethods } from './clusters.ts';
import { type ClientOptions, createConnection } from './connection.ts';
import { createDoctorMethods } from './doctor.ts';
import { createFederationMethods } from './federation.ts';
import { createGrantMethods } from './grants.ts';
import { createLoginMethods } from './login.ts';
import { createResourceMethods } from './resources.ts';
import { createReviewMethods } from './reviews.ts';
import { createSnapshotMethods } from './snapshots.ts';

export type { Identity } from '../../shared/api/hub.ts';
export type {
  Credential,
  CredentialRequest,
  DisabledAccount,
  Disabling,
  NewCredential,
} from '../../shared/domain/accounts/schema.ts';
export type { Cluster, ClusterManifest } from '../../shared/domain/clusters/schema.ts';
export type { CleanUp, ClusterRemoval, ClusterStatus } from '../../shared/domain/clusters/status-schema.ts';
export type { Grant, GrantRequest, GrantStatus, LiveGrant } from '../../shared/domain/grants/schema.ts';
export type { Tier } from '../../shared/domain/grants/tiers.ts';
export type { Issuer, IssuerManifest } from '../../shared/domain/identity/schema.ts';
export type { ResourceAttributes } from '../../shared/domain/rbac/rules.ts';
export type { ApplyResult, List, ResourceResponse as Shown } from '../../shared/domain/resources/results.ts';
export type { ReviewSpec } from '../../shared/domain/reviews/protocol.ts';
export type { ClusterEntry, SelfClusterAccessReview } from '../../shared/domain/reviews/response-schema.ts';
export { type ErrorCode, FleetgateError } from '../../shared/platform/errors/fleetgate-error.ts';
export { type ClientOptions, HubError } from './connection.ts';

export type Client = ReturnType<typeof createClient>;

export function createClient(options: ClientOptions) {
  const connection = createConnection(options);
  return {
    url: connection.url,
    ...createReviewMethods(connection),
    ...createResourceMethods(connection),
    ...createClusterMethods(connection),
    ...createSnapshotMethods(connection),
    ...createLoginMethods(connection),
    ...createDoctorMethods(connection),
    ...createAuditMethods(connection),
    ...createAccessMethods(connection),
    ...createBackupMethods(connection),
    ...createGrantMethods(connection),
    ...createFederationMethods(connection),
  };
}
