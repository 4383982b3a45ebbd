/** Sends a caller's request to the cluster. */
import { Readable } from 'node:stream';
import type { Clock } from '../../platform/clock/clock.ts';
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import { describeConnectionFailure } from '../../platform/outbound/outbound.ts';
import type { StreamHeaders, StreamResponse } from '../../platform/outbound/stream-client.ts';
import type { ImpersonationContext } from './authorizer.ts';
import type { ProxyRequest } from './downstream.ts';
import type { ProxyTarget } from './target.ts';

/** This is slightly above the API server's own timeout, so that the server's more specific error arrives first. */
const RESPONSE_TIMEOUT_MS = 65_000;

/**
 * No other header of a caller is forwarded. That excludes credentials, cookies, `X-Remote-*` and `X-Forwarded-*`, and
 * also `Connection`, which could tell a later hop to remove the impersonation headers.
 */
const FORWARDED_HEADERS = new Set([
  'accept',
  'accept-encoding',
  'cache-control',
  'content-encoding',
  'content-type',
  'if-match',
  'if-modified-since',
  'if-none-match',
  'kubectl-command',
  'kubectl-session',
  'range',
  'sec-websocket-extensions',
  'sec-websocket-key',
  'sec-websocket-version',
  'traceparent',
  'user-agent',
  'x-stream-protocol-version',
]);

/** A browser sends its token as a WebSocket subprotocol with this prefix. */
const BEARER_SUBPROTOCOL = /^base64url\.bearer\./i;
const PRINTABLE_ASCII = /^[ -~]*$/;

export interface ForwardedRequest {
  response: Promise<StreamResponse>;
  /** Fails `response` if the cluster has not responded within the timeout, which starts at the last byte of the upload. */
  enforceTimeout(): void;
  /** Aborts the request at any stage. */
  cancel(): void;
}

export function forwardRequest(
  request: ProxyRequest,
  target: ProxyTarget,
  impersonation: ImpersonationContext,
  clock: Clock,
): ForwardedRequest {
  const { method, headers, body } = request;
  const call = impersonation.upstream.client.sendRequest({
    method,
    path: target.path + target.query,
    headers: buildUpstreamHeaders(request, impersonation),
    body,
    upgrade: headers.upgrade,
  });

  let hasResponse = false;
  let lastProgressAt = clock.now();
  if (body instanceof Readable) {
    body.on('data', () => {
      lastProgressAt = clock.now();
    });
  }

  return {
    response: call.response.then(
      (response) => {
        hasResponse = true;
        return response;
      },
      (error) => {
        if (error instanceof FleetgateError) throw error;
        const message = `cannot reach cluster ${target.cluster}: ${describeConnectionFailure(error)}`;
        throw new FleetgateError('UpstreamFailed', message, { reason: 'cluster-unreachable' });
      },
    ),

    enforceTimeout() {
      if (hasResponse || clock.now() - lastProgressAt < RESPONSE_TIMEOUT_MS) return;
      call.abort(new Error(`no response within ${RESPONSE_TIMEOUT_MS / 1000} s`));
    },

    cancel() {
      call.abort(new FleetgateError('UpstreamFailed', 'the request was cancelled', { reason: 'cancelled' }));
    },
  };
}

/**
 * This is the only function that attaches the proxy's token. Impersonation fails open: a request that has the token and
 * no user runs as the proxy's own account. So the token and the identity are always set together.
 */
function buildUpstreamHeaders(request: ProxyRequest, { identity, upstream }: ImpersonationContext): StreamHeaders {
  const { id, headers, body } = request;
  const upstreamHeaders: StreamHeaders = {
    authorization: `Bearer ${upstream.token}`,
    'impersonate-user': toUtf8HeaderValue(identity.user),
    'impersonate-uid': toUtf8HeaderValue(identity.uid),
    'impersonate-group': identity.groups,
    // The cluster uses this as the id of its audit event, which links that event to the hub's record.
    'audit-id': id,
  };
  for (const name in headers) {
    if (FORWARDED_HEADERS.has(name)) upstreamHeaders[name] = headers[name];
  }
  // StreamClient sets the body's framing for every method, so a body can never be parsed as a second request.
  if (body instanceof Readable) upstreamHeaders['content-length'] = headers['content-length'];

  const offeredSubprotocols = headers['sec-websocket-protocol']?.split(',').map((name) => name.trim());
  const subprotocols = offeredSubprotocols?.filter((name) => !BEARER_SUBPROTOCOL.test(name));
  if (subprotocols?.length) upstreamHeaders['sec-websocket-protocol'] = subprotocols.join(', ');
  return upstreamHeaders;
}

/** Each character of a header value is sent as one byte, and Kubernetes decodes those bytes as UTF-8. */
function toUtf8HeaderValue(text: string): string {
  return PRINTABLE_ASCII.test(text) ? text : Buffer.from(text).toString('latin1');
}
