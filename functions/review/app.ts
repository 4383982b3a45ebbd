import { type Context, Hono } from 'hono';
import type { Authenticate, Caller } from '../../shared/domain/identity/caller.ts';
import type { ProxyAddress } from '../../shared/domain/reviews/entry.ts';
import {
  REVIEW_GROUP,
  REVIEW_RESOURCE,
  REVIEW_VERSION,
  type ReviewSpec,
} from '../../shared/domain/reviews/protocol.ts';
import { createReviewer } from '../../shared/domain/reviews/reviewer.ts';
import type { TableCache } from '../../shared/platform/cache/table-cache.ts';
import { FleetgateError } from '../../shared/platform/errors/fleetgate-error.ts';
import { toKubernetesStatus } from '../../shared/platform/errors/kubernetes-status.ts';
import { toPublicError } from '../../shared/platform/errors/public-error.ts';
import { readBody } from '../../shared/platform/http/body.ts';
import type { RequestContext } from '../../shared/platform/http/request-context.ts';
import {
  buildJsonHeaders,
  createRequestHandler,
  type HandlerOptions,
  type HttpServices,
} from '../../shared/platform/http/request-handler.ts';
import { getPresentedCredentials, plainTransport } from '../../shared/platform/http/transport.ts';
import { buildDiscoveryDocuments } from './discovery.ts';
import { buildMcpChallenge, getResourceMetadata, METADATA_PATH } from './protected-resource.ts';

export interface ReviewDependencies extends HttpServices {
  /** The cache must follow two feeds of the change log: `spec` (resources and grants) and `index`. */
  cache: TableCache;
  /** `authenticate` accepts tokens for an Issuer's `reviewAudiences`, in addition to its `audiences`. */
  authenticate: Authenticate;
  /** Without a proxy, no grant is usable, and reviews list none. */
  proxy?: ProxyAddress;
}

const MAX_BODY_BYTES = 64 * 1024;
const API_VERSION = `${REVIEW_GROUP}/${REVIEW_VERSION}`;

/** The API is served under its own group, and also where kcp's clients look for it. */
const MOUNTS = [
  { basePath: '', group: REVIEW_GROUP },
  { basePath: '/services/access', group: 'access.contrib.kcp.io' },
];

const REVIEW_OPTIONS: HandlerOptions = {
  action: 'review',
  buildErrorBody: toKubernetesStatus,
  buildErrorHeaders: ({ status }) => (status === 401 ? { 'www-authenticate': 'Bearer' } : undefined),
};
const MCP_OPTIONS: HandlerOptions = {
  action: 'mcp',
  buildErrorBody: toKubernetesStatus,
  buildErrorHeaders: ({ status }, c) =>
    status === 401 ? { 'www-authenticate': buildMcpChallenge(c.req.url) } : undefined,
};
const PUBLIC_OPTIONS: HandlerOptions = { ...REVIEW_OPTIONS, shouldAuditFailure: () => false };

export function createApp(dependencies: ReviewDependencies): Hono {
  const { cache, authenticate, proxy, transport = plainTransport } = dependencies;
  const runReview = createReviewer(cache, proxy);

  async function authenticateRequest(c: Context, context: RequestContext): Promise<Caller> {
    const caller = await authenticate(getPresentedCredentials(c, transport));
    context.caller = caller;
    rejectImpersonation(c);
    return caller;
  }

  const createReviewRouteHandler = (apiVersion: string) =>
    createRequestHandler(dependencies, REVIEW_OPTIONS, async (c, context) => {
      const caller = await authenticateRequest(c, context);
      const { json, detail } = await runReview(caller, await readBody(c, MAX_BODY_BYTES), apiVersion);
      context.auditOperation({ detail });
      return new Response(json, { status: 201, headers: buildJsonHeaders(context) });
    });

  const handleMcp = createRequestHandler(dependencies, MCP_OPTIONS, async (c, context) => {
    const caller = await authenticateRequest(c, context);
    /** The MCP server turns an error into a tool result, so each review is audited here. */
    async function runToolReview(spec: ReviewSpec) {
      try {
        const { json, detail } = await runReview(caller, Buffer.from(JSON.stringify({ spec })), API_VERSION);
        context.auditOperation({ detail });
        return JSON.parse(json.toString());
      } catch (thrown) {
        const error = toPublicError(thrown, context.id);
        context.auditFailure(error);
        throw error;
      }
    }

    const body = await readBody(c, MAX_BODY_BYTES);
    // The MCP SDK is large, and a process that serves only reviews never loads it.
    const { serveMcpRequest } = await import('./mcp.ts');
    const response = await serveMcpRequest(c.req.raw, body, runToolReview);
    for (const [name, value] of Object.entries(buildJsonHeaders(context))) response.headers.set(name, value);
    return response;
  });

  const createPublicHandler = (handle: (c: Context) => Response | Promise<Response>) =>
    createRequestHandler(dependencies, PUBLIC_OPTIONS, handle);
  const createErrorHandler = (...error: ConstructorParameters<typeof FleetgateError>) =>
    createPublicHandler(() => Promise.reject(new FleetgateError(...error)));
  // The MCP server is stateless: it has no stream to open and no session to end.
  const rejectMcpMethod = createPublicHandler((c) => c.body(null, 405, { allow: 'POST' }));
  const rejectReviewMethod = createErrorHandler('MethodNotAllowed', 'a review can only be created; use POST');

  const app = new Hono();
  app.all('/mcp', (c) => (c.req.method === 'POST' ? handleMcp(c) : rejectMcpMethod(c)));
  app.on(
    'GET',
    [METADATA_PATH, `${METADATA_PATH}/mcp`],
    createPublicHandler(async (c) => c.json(await getResourceMetadata(cache.createReader(), c.req.url))),
  );
  for (const { basePath, group } of MOUNTS) {
    for (const [path, document] of Object.entries(buildDiscoveryDocuments(group))) {
      app.get(
        basePath + path,
        createPublicHandler((c) => c.json(document)),
      );
    }
    const apiVersion = `${group}/${REVIEW_VERSION}`;
    const handleReview = createReviewRouteHandler(apiVersion);
    const reviewPath = `${basePath}/apis/${apiVersion}/${REVIEW_RESOURCE}`;
    app.all(reviewPath, (c) => (c.req.method === 'POST' ? handleReview(c) : rejectReviewMethod(c)));
  }
  app.notFound(createErrorHandler('NotFound', 'the hub has no such API'));
  return app;
}

/** A review for the caller would be mistaken for a review of the user whom the request impersonates. */
function rejectImpersonation(c: Context): void {
  for (const name of c.req.raw.headers.keys()) {
    if (!name.startsWith('impersonate-')) continue;
    throw new FleetgateError('Forbidden', 'a review applies to its own caller only; admins can use who-can', {
      reason: 'impersonation',
    });
  }
}
