import type { Readable } from 'node:stream';
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import type { StreamResponse } from '../../platform/outbound/stream-client.ts';
import type { ImpersonationContext } from './authorizer.ts';
import type { ProxyTarget } from './target.ts';

/** The response to an error with this reason tells the client to retry. */
export const NOT_RECONCILED = 'not-reconciled';

/** The time within which the reconciler is expected to apply a grant. */
const RECONCILE_WINDOW_MS = 20_000;
/** On these paths, the response comes from a workload or a kubelet. */
const PROXY_SUBRESOURCE = /\/(?:pods|services|nodes)\/[^/]+\/proxy(?:\/|$)/;

/** Throws if the cluster rejected the proxy's own token, because a relayed 401 would make kubectl sign in again. */
export function assertProxyTokenAccepted({ status }: StreamResponse, { cluster, path }: ProxyTarget): void {
  if (status === 401 && !PROXY_SUBRESOURCE.test(path)) {
    const message = `cluster ${cluster} rejects the proxy's token; an admin can run: fleetgate cluster rotate ${cluster}`;
    throw new FleetgateError('UpstreamFailed', message, { reason: 'proxy-token-rejected' });
  }
}

/** Until the reconciler lets the proxy impersonate a new grant's group, the cluster denies all requests of its subject. */
export function assertGrantReconciled(
  { status, body }: StreamResponse,
  { cluster }: ProxyTarget,
  { grantsChangedAt }: ImpersonationContext,
  now: number,
): void {
  const hasRecentGrant = now - grantsChangedAt < RECONCILE_WINDOW_MS;
  if (status === 403 && hasRecentGrant && peekBody(body)?.includes('cannot impersonate resource')) {
    const message = `your newest grant has not been applied to cluster ${cluster} yet`;
    throw new FleetgateError('Unavailable', message, { reason: NOT_RECONCILED });
  }
}

/** Returns the bytes that arrived with the headers, without consuming them. For a Status, that is the whole body. */
function peekBody(body: Readable): Buffer | null {
  const bytes: Buffer | null = body.read();
  if (bytes) body.unshift(bytes);
  return bytes;
}
