/** Sends a cluster's response to the caller. */
import type { OutgoingHttpHeaders } from 'node:http';
import { finished } from 'node:stream/promises';
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import type { StreamResponse } from '../../platform/outbound/stream-client.ts';
import type { Downstream } from './downstream.ts';
import type { ProxyTarget } from './target.ts';
import type { Upstream } from './upstream.ts';

/** All clusters share the proxy's origin, so none may set cookies, CORS or any other header that applies to an origin. */
const RELAYED_HEADERS = new Set([
  'accept-ranges',
  'allow',
  'audit-id',
  'cache-control',
  'content-disposition',
  'content-encoding',
  'content-length',
  'content-range',
  'content-type',
  'date',
  'etag',
  'expires',
  'last-modified',
  'retry-after',
  'sec-websocket-accept',
  'sec-websocket-extensions',
  'sec-websocket-protocol',
  'vary',
  'warning',
  'x-accepted-stream-protocol-versions',
  'x-kubernetes-pf-flowschema-uid',
  'x-kubernetes-pf-prioritylevel-uid',
  'x-stream-protocol-version',
]);

/** A repetition of one of these is dropped, because joined values are invalid. */
const SINGLE_VALUE_HEADERS = new Set(['content-type', 'etag', 'expires', 'last-modified', 'retry-after']);

/** Any other repeated header stays repeated, so that client-go prints each `Warning` on a line of its own. */
export function buildDownstreamHeaders(
  { headers }: StreamResponse,
  target: ProxyTarget,
  upstream: Upstream,
): OutgoingHttpHeaders {
  const downstreamHeaders: OutgoingHttpHeaders = { 'content-security-policy': 'sandbox' };
  for (const name in headers) {
    if (!RELAYED_HEADERS.has(name)) continue;
    downstreamHeaders[name] = SINGLE_VALUE_HEADERS.has(name) ? getFirstValue(headers[name]) : headers[name];
  }
  const location = getFirstValue(headers.location);
  if (location) downstreamHeaders.location = rewriteRedirect(location, target, upstream);
  return downstreamHeaders;
}

function getFirstValue(header: string | string[] | undefined): string | undefined {
  return Array.isArray(header) ? header[0] : header;
}

/** kubectl sends its token to the destination of any redirect, so a cluster may redirect only to itself. */
function rewriteRedirect(location: string, { cluster, path }: ProxyTarget, { client }: Upstream): string {
  const { origin, basePath } = client;
  const url = URL.parse(location, origin + basePath + path);
  if (!url || url.origin !== origin) {
    const message = `cluster ${cluster} responded with a redirect to another server, which the proxy does not relay`;
    throw new FleetgateError('UpstreamFailed', message, { reason: 'foreign-redirect' });
  }
  // An API server behind a gateway may not know the gateway's prefix.
  const apiPath = url.pathname.startsWith(`${basePath}/`) ? url.pathname.slice(basePath.length) : url.pathname;
  return `/clusters/${cluster}${apiPath}${url.search}`;
}

/** Copies `response` to the caller, no faster than the caller reads. Rejects if the cluster's side ends prematurely. */
export async function relayResponse(
  response: StreamResponse,
  headers: OutgoingHttpHeaders,
  downstream: Downstream,
): Promise<void> {
  const { status, body, tunnel } = response;
  if (tunnel && downstream.switchProtocols) {
    // The caller's raw bytes are forwarded only after the cluster's 101. Before it, they could be parsed as a request.
    const callerSocket = downstream.switchProtocols({ ...headers, upgrade: String(response.headers.upgrade) });
    callerSocket.pipe(tunnel);
    tunnel.pipe(callerSocket, { end: false });
    await finished(tunnel, { writable: false });
  } else if (response.isComplete) {
    // Most responses arrive together with their headers, and are sent in one write.
    downstream.sendResponse(status, headers, body.read() ?? undefined);
  } else {
    body.pipe(downstream.startResponse(status, headers), { end: false });
    await finished(body);
  }
}
