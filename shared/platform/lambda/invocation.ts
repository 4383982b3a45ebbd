import type { X509Certificate } from 'node:crypto';
import { FleetgateError } from '../errors/fleetgate-error.ts';
import { RequestContext, type RequestServices } from '../http/request-context.ts';
import type { Transport } from '../http/transport.ts';

/** What AWS itself states about a request. An app receives it as Hono's `env`. */
export interface LambdaBindings {
  requestId: string;
  certificate?: X509Certificate;
}

export const lambdaTransport: Transport = {
  getRequestId: (c) => (c.env as LambdaBindings).requestId,
  getCertificate: (c) => (c.env as LambdaBindings).certificate,
};

export type FetchHandler = (request: Request, bindings: LambdaBindings) => Response | Promise<Response>;

/** Flushes the audit trail before each response, since Lambda freezes an instance as soon as it has responded. */
export function flushAuditBeforeResponse({ audit }: RequestServices, handle: FetchHandler): FetchHandler {
  return async (request, bindings) => {
    const response = await handle(request, bindings);
    await audit.flush();
    return response;
  };
}

/**
 * For every function but the broker: responds with 400 to a request for a secret that has a wrong path.
 * External Secrets Operator takes any 404 to mean that the secret was deleted.
 */
export function rejectSecretRequests(services: RequestServices, handle: FetchHandler): FetchHandler {
  return (request, bindings) => {
    if (!request.headers.has('x-workload-token')) return handle(request, bindings);
    const message = 'secrets are at POST /secretstore/{store}/secrets/{key}';
    const error = new FleetgateError('Invalid', message, { reason: 'unknown-route' });
    const context = new RequestContext(services, bindings.requestId, 'secret.read');
    context.auditFailure(error);
    context.countResponse(error.status);
    return Response.json(error.toResponseBody(), { status: error.status });
  };
}
