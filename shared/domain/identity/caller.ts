import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import type { PresentedCredentials } from '../../platform/http/credentials.ts';

/** The issuer of the credentials that the hub itself creates. No Issuer may have this name. */
export const HUB_ISSUER = 'fleetgate';

/** A principal is the pair of `issuer` and `username`. Requests with one token share this object, so never mutate it. */
export interface Caller {
  /** The name of the Issuer, not its URL. */
  issuer: string;
  username: string;
  /** This list always includes `system:authenticated`. */
  groups: string[];
  issuerLabels?: Record<string, string>;
  issuerType?: 'oidc' | 'kubernetes' | 'x509';
  claims?: Record<string, unknown>;
  /** The time at which the credential expires, in epoch milliseconds. */
  expiresAt?: number;
  /** The name of the cluster to which the credential is restricted, if it is. */
  onlyCluster?: string;
  /** Only a credential that the hub created has an id. */
  credentialId?: string;
}

/** Whether the caller presented a credential that the hub created, and not an issuer's token or certificate. */
export function hasHubCredential({ issuerType }: Caller): boolean {
  return issuerType === undefined;
}

/** Throws `Unauthorized` with a precise `reason`, or `Unavailable` when a dependency prevents the verification. */
export type Authenticate = (presented: PresentedCredentials) => Promise<Caller>;

export function createUnauthorizedError(reason: string, message: string): FleetgateError {
  return new FleetgateError('Unauthorized', message, { reason });
}
