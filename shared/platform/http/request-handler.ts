import type { Context } from 'hono';
import type { FleetgateError } from '../errors/fleetgate-error.ts';
import { toPublicError } from '../errors/public-error.ts';
import { RequestContext, type RequestServices } from './request-context.ts';
import { plainTransport, type Transport } from './transport.ts';

export interface HttpServices extends RequestServices {
  /** Default: random request ids, and no client certificates. */
  transport?: Transport;
}

export interface HandlerOptions {
  /** The name of the request in the audit trail. */
  action: string;
  /** Default: every failure is audited. */
  shouldAuditFailure?(error: FleetgateError): boolean;
  /** Default: `{code, reason, message}`. */
  buildErrorBody?(error: FleetgateError): object;
  buildErrorHeaders?(error: FleetgateError, c: Context): Record<string, string> | undefined;
}

/**
 * Wraps a route of any Hono app in a request context. `handle` throws its errors, and this is the one place that
 * audits them and renders them. It is not middleware, since Hono dispatches a route that has none much faster.
 */
export function createRequestHandler(
  services: HttpServices,
  options: HandlerOptions,
  handle: (c: Context, context: RequestContext) => Response | Promise<Response>,
): (c: Context) => Promise<Response> {
  const { transport = plainTransport } = services;

  function renderError(c: Context, context: RequestContext, error: FleetgateError): Response {
    if (options.shouldAuditFailure?.(error) ?? true) context.auditFailure(error);
    const body = options.buildErrorBody?.(error) ?? error.toResponseBody();
    const headers = { ...buildJsonHeaders(context), ...options.buildErrorHeaders?.(error, c) };
    return new Response(JSON.stringify(body), { status: error.status, headers });
  }

  return async (c) => {
    const context = new RequestContext(services, transport.getRequestId(c), options.action);
    let response: Response;
    try {
      response = await handle(c, context);
    } catch (thrown) {
      response = renderError(c, context, toPublicError(thrown, context.id));
    }
    context.countResponse(response.status);
    return response;
  };
}

/** The headers of a JSON response that is private to its caller. `x-request-id` finds the audit record. */
export function buildJsonHeaders({ id }: RequestContext): Record<string, string> {
  return { 'content-type': 'application/json', 'cache-control': 'no-store', 'x-request-id': id };
}
