/**
 * The Kubernetes proxy, for both Lambda and Node. `proxyRequest` has the steps of a request: it authenticates the
 * caller, derives an identity from their grants (authorizer.ts), sends the request to the cluster as that
 * identity (forward.ts), and streams the response back (relay.ts).
 *
 * A live grant is one that has not expired. Its tier is a fixed role, such as `viewer`, which the reconciler binds to a
 * Kubernetes group on the cluster: the tier group. A caller gets no more than their grants, for these reasons:
 * - Access is enforced twice. The proxy sends only the tier groups of live grants. On the cluster, the proxy's account
 *   may impersonate only the users and groups that the reconciler has listed, and has no other permissions.
 * - A caller cannot influence the identity. Headers are forwarded from an allowlist, and one function sets both the
 *   proxy's token and the impersonation headers.
 * - A caller cannot reach another cluster, because a path with a dot segment is rejected (target.ts).
 * - A caller cannot insert a second request. Each body is framed again, raw bytes are forwarded only after the cluster's
 *   101, and a connection is not reused after a rejected upgrade.
 * - A stream does not outlive its grants. An open request is authenticated and authorized again twice a second, and is
 *   cancelled if that fails (request-monitor.ts).
 * - A cluster cannot obtain the caller's token, or affect the other clusters on the proxy's origin. Response headers are
 *   relayed from an allowlist, and a redirect must stay within the cluster.
 */
import { type FleetgateError, hasReason } from '../../platform/errors/fleetgate-error.ts';
import { toKubernetesStatus } from '../../platform/errors/kubernetes-status.ts';
import { toPublicError } from '../../platform/errors/public-error.ts';
import { parseBearerToken } from '../../platform/http/credentials.ts';
import { type AuditFields, isDenialStatus, RequestContext } from '../../platform/http/request-context.ts';
import { assertGrantsRetained, createAuthorizer } from './authorizer.ts';
import type { ProxyDependencies } from './dependencies.ts';
import type { Downstream, ProxyHandler, ProxyRequest } from './downstream.ts';
import { forwardRequest } from './forward.ts';
import { buildDownstreamHeaders, relayResponse } from './relay.ts';
import { createRequestMonitor } from './request-monitor.ts';
import {
  assertNoImpersonationHeaders,
  assertNoUpgrade,
  assertNoWorkloadTokenHeader,
  assertSupportedUpgrade,
} from './request-validation.ts';
import { parseTarget } from './target.ts';
import { assertGrantReconciled, assertProxyTokenAccepted, NOT_RECONCILED } from './upstream-denial.ts';

interface ProxyRequestState {
  request: ProxyRequest;
  downstream: Downstream;
  context: RequestContext;
  /** The id of the hub credential with which the caller authenticated, if any. */
  credentialId?: string;
  /** Whether the caller has been sent the cluster's status. */
  hasSentHeaders: boolean;
  /** The reason why the monitor cancelled the request, if it did. */
  revocationError?: FleetgateError;
}

export function createProxy(dependencies: ProxyDependencies, platform: { supportsUpgrades: boolean }): ProxyHandler {
  const { authenticate, clock } = dependencies;
  const authorizeCaller = createAuthorizer(dependencies);
  const { monitorRequest } = createRequestMonitor(clock);

  async function proxyRequest(state: ProxyRequestState): Promise<void> {
    const { request, downstream, context } = state;
    const credentials = { token: parseBearerToken(request.headers.authorization), certificate: request.certificate };
    assertNoWorkloadTokenHeader(request.headers);
    const target = parseTarget(request.url);
    context.addAuditFields({ cluster: target.cluster, reference: target.path });

    const caller = await authenticate(credentials);
    context.caller = caller;
    state.credentialId = caller.credentialId;

    assertNoImpersonationHeaders(request.headers);
    if (platform.supportsUpgrades) assertSupportedUpgrade(request.headers);
    else assertNoUpgrade(request.headers, target);
    const impersonation = await authorizeCaller(caller, target.cluster);

    const forwarded = forwardRequest(request, target, impersonation, clock);
    const stopMonitoring = monitorRequest({
      forwarded,
      downstream,
      async confirmAccess() {
        const currentCaller = await authenticate(credentials);
        assertGrantsRetained(impersonation, await authorizeCaller(currentCaller, target.cluster));
      },
      onRevoked(error) {
        state.revocationError = toPublicError(error, request.id);
      },
    });

    try {
      const response = await forwarded.response;
      assertProxyTokenAccepted(response, target);
      assertGrantReconciled(response, target, impersonation, clock.now());
      const headers = buildDownstreamHeaders(response, target, impersonation.upstream);
      recordClusterResponse(state, response.status);
      state.hasSentHeaders = true;
      await relayResponse(response, headers, downstream);
    } catch (error) {
      forwarded.cancel();
      throw error;
    } finally {
      stopMonitoring();
    }
  }

  return async (request, downstream) => {
    const context = new RequestContext(dependencies, request.id, 'proxy');
    const state: ProxyRequestState = { request, downstream, context, hasSentHeaders: false };
    try {
      await proxyRequest(state);
    } catch (error) {
      if (!state.hasSentHeaders) {
        sendErrorResponse(state, state.revocationError ?? toPublicError(error, request.id));
        return 'complete';
      }
      if (!state.revocationError) return 'truncated';
    }
    if (!state.revocationError) return 'complete';

    // The response was audited when it started, so this is the request's second record.
    const detail = buildAuditDetail(state, state.revocationError.status);
    context.auditFailure(state.revocationError, { action: 'proxy.cut', detail });
    return 'revoked';
  };
}

/** A 5xx of the cluster is audited as an error, but is not counted as a fault of the hub. */
function recordClusterResponse(state: ProxyRequestState, status: number): void {
  const isDenial = status === 403;
  const fields: AuditFields = { detail: buildAuditDetail(state, status) };
  if (isDenial) {
    fields.outcome = 'denied';
    fields.reason = 'cluster-forbids';
  } else if (status >= 500) {
    fields.outcome = 'error';
  }
  state.context.auditRequest(fields);
  state.context.recordStreamMetrics({ isDenial, isFault: false });
}

/** Audits `error`, and sends it as a Kubernetes Status. */
function sendErrorResponse(state: ProxyRequestState, error: FleetgateError): void {
  const { context, downstream } = state;
  // A request is cancelled when its caller disconnects, which is no fault of the hub.
  const isFault = error.status >= 500 && !hasReason(error, 'cancelled');
  context.auditFailure(error, { detail: buildAuditDetail(state, error.status) });
  context.recordStreamMetrics({ isDenial: isDenialStatus(error.status), isFault });

  const headers = {
    'content-type': 'application/json',
    'audit-id': context.id,
    ...(hasReason(error, NOT_RECONCILED) && { 'retry-after': '1' }),
  };
  downstream.sendResponse(error.status, headers, Buffer.from(JSON.stringify(toKubernetesStatus(error))));
}

function buildAuditDetail({ request, credentialId }: ProxyRequestState, status: number): AuditFields['detail'] {
  return { method: request.method, status, ...(credentialId && { credential: credentialId }) };
}
