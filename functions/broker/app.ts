import type { HttpBindings } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { type BrokerDependencies, createBroker } from '../../shared/domain/federation/broker.ts';
import { type RemoteRef, TICKET_HEADER, TOKEN_HEADER } from '../../shared/domain/federation/protocol.ts';
import { FleetgateError } from '../../shared/platform/errors/fleetgate-error.ts';
import { readJson } from '../../shared/platform/http/body.ts';
import type { RequestContext } from '../../shared/platform/http/request-context.ts';
import {
  buildJsonHeaders,
  createRequestHandler,
  type HandlerOptions,
  type HttpServices,
} from '../../shared/platform/http/request-handler.ts';
import { plainTransport } from '../../shared/platform/http/transport.ts';
import { parseRemoteRef, parseRoute, parseTokenHeader } from './request.ts';

const MAX_BODY_BYTES = 16 * 1024;

const HANDLER_OPTIONS: HandlerOptions = {
  action: 'secret.read',
  buildErrorHeaders: ({ status }) => (status === 405 ? { allow: 'POST' } : undefined),
};

export function createApp(dependencies: BrokerDependencies & HttpServices): Hono {
  const { transport = plainTransport } = dependencies;
  const broker = createBroker(dependencies);

  async function routeRequest(c: Context, context: RequestContext): Promise<object> {
    // Node's adapter has the path as it was sent, whereas `c.req.url` has already resolved any `..` in the key.
    const rawUrl = (c.env as Partial<HttpBindings> | undefined)?.incoming?.url;
    const route = parseRoute(rawUrl ?? c.req.url);
    const { store } = route;
    context.addAuditFields({ store });
    if (c.req.method !== 'POST') throw new FleetgateError('MethodNotAllowed', 'use POST', { reason: 'wrong-method' });
    if (route.isStoreCheck) {
      context.addAuditFields({ action: 'store.check' });
      await broker.checkStore(store, c.req.header(TICKET_HEADER) ?? '', context);
      return { status: 'ok' };
    }

    const { key, property, version } = parseRemoteRef(await readJson(c, MAX_BODY_BYTES), route);
    context.addAuditFields({ key, detail: buildAuditDetail({ property, version }) });
    const token = parseTokenHeader(c.req.header(TOKEN_HEADER));
    const hasClientCertificate = () => transport.getCertificate(c) !== undefined;
    return broker.serveSecret({ store, key, property, version, token, hasClientCertificate }, context);
  }

  // External Secrets Operator deletes its copy of a secret on a 404, so one handler takes every path and method.
  return new Hono().all(
    '*',
    createRequestHandler(dependencies, HANDLER_OPTIONS, async (c, context) => {
      const body = await routeRequest(c, context);
      context.auditRequest();
      // The audit record is flushed before the secret is sent.
      await context.flushAudit();
      return new Response(JSON.stringify(body), { headers: buildJsonHeaders(context) });
    }),
  );
}

function buildAuditDetail({ property, version }: Omit<RemoteRef, 'key'>): Record<string, string> | undefined {
  if (!property && !version) return undefined;
  return { ...(property && { property }), ...(version && { version }) };
}
