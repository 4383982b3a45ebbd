import type { IncomingHttpHeaders } from 'node:http';
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import type { ProxyTarget } from './target.ts';

const SUPPORTED_UPGRADE = /^(?:websocket|spdy\/3\.1)$/i;
const UPGRADING_SUBRESOURCE = /\/pods\/[^/]+\/(?:exec|attach|portforward)$/;

/** External Secrets Operator deletes its copy of a secret on any 404, so a store with the proxy's URL must not get one. */
export function assertNoWorkloadTokenHeader(headers: IncomingHttpHeaders): void {
  if (headers['x-workload-token'] === undefined) return;
  const message = "this is Fleetgate's proxy; secrets are at the hub's URL";
  throw new FleetgateError('Invalid', message, { reason: 'not-the-broker' });
}

/** If the proxy ignored `kubectl --as`, a request would run with other permissions than its author expects. */
export function assertNoImpersonationHeaders(headers: IncomingHttpHeaders): void {
  if (!Object.keys(headers).some((name) => name.startsWith('impersonate-'))) return;
  const message = 'the proxy does not accept Impersonate-* headers (kubectl --as): it acts as you';
  throw new FleetgateError('Invalid', message, { reason: 'impersonation' });
}

/** The check for a platform that supports upgrades. */
export function assertSupportedUpgrade({ upgrade }: IncomingHttpHeaders): void {
  if (!upgrade || SUPPORTED_UPGRADE.test(upgrade)) return;
  throw new FleetgateError('Invalid', 'only WebSocket and SPDY/3.1 upgrades are supported', { reason: 'bad-upgrade' });
}

/** The check for Lambda. A function URL may have removed the Upgrade header, so the path is checked too. */
export function assertNoUpgrade({ upgrade }: IncomingHttpHeaders, { path }: ProxyTarget): void {
  if (!upgrade && !UPGRADING_SUBRESOURCE.test(path)) return;
  const message =
    'exec, attach, cp and port-forward need a connection upgrade, which Lambda does not support; ' +
    'deploy the proxy as a container too (proxyService in the CDK construct), or run `fleetgate serve --only proxy`';
  throw new FleetgateError('NotImplemented', message, { reason: 'no-upgrade' });
}
