import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import type { ClusterOidcClient } from '../../login/session.ts';

export interface ClientFlags {
  issuer?: string;
  clientId?: string;
  scope?: string[];
}

/** Returns the cluster's OAuth client that the flags select, or undefined if they select the hub's client. */
export function parseClusterClient({ issuer, clientId, scope }: ClientFlags): ClusterOidcClient | undefined {
  if (clientId === undefined && scope === undefined) return undefined;
  if (issuer && clientId) return { issuer, clientID: clientId, scopes: scope ?? [] };
  throw new FleetgateError('Invalid', "a token for a cluster's own client needs both --issuer and --client-id");
}
