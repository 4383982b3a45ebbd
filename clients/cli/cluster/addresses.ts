/** Compares a kubeconfig context with a registered Cluster. */
import type { Cluster } from '../../../shared/domain/clusters/schema.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { toCaBundlePem } from '../../../shared/platform/outbound/ca-bundle.ts';

/** The name of a kubeconfig context, with the address and the CA of its API server. */
export interface ContextAddress {
  name: string;
  server: string;
  /** The CA bundle in PEM format. */
  ca?: string;
}

export function normalizeAddress(url: string): string {
  return URL.canParse(url) ? new URL(url).href.replace(/\/+$/, '') : url;
}

export function listClusterAddresses({ server, endpoint }: Partial<Cluster['spec']>): string[] {
  return [server, endpoint].flatMap((url) => (url ? normalizeAddress(url) : []));
}

export function isSameCa(caBundle: string | undefined, pem: string | undefined): boolean {
  return caBundle !== undefined && toCaBundlePem(caBundle) === pem;
}

/**
 * Throws if `context` points to none of the Cluster's addresses.
 * Without this check, a command that runs with the wrong current context would change one cluster in another's name.
 */
export function requireSameCluster({ metadata, spec }: Cluster, context: ContextAddress): void {
  const addresses = listClusterAddresses(spec);
  if (addresses.length === 0 || addresses.includes(normalizeAddress(context.server))) return;
  throw new FleetgateError(
    'Invalid',
    `cluster ${metadata.name} is at ${addresses[0]}, but context ${context.name} is at ${context.server}; ` +
      `choose another with --context or, if both are one cluster, add --server ${addresses[0]}`,
  );
}
