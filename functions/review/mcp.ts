import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { createMcpServer } from '../../shared/domain/mcp/server.ts';
import type { RunReview } from '../../shared/domain/mcp/targets.ts';
import { FleetgateError } from '../../shared/platform/errors/fleetgate-error.ts';
import { parseJsonBody } from '../../shared/platform/http/body.ts';

/** Each request gets its own server, bound to its caller, so that no state is shared between callers. */
export async function serveMcpRequest(request: Request, body: Buffer, runReview: RunReview): Promise<Response> {
  const origin = request.headers.get('origin');
  const isCrossOrigin = origin && origin !== new URL(request.url).origin;
  // A browser sends a client certificate automatically, whichever site makes the request.
  if (isCrossOrigin && !request.headers.has('authorization')) {
    throw new FleetgateError('Forbidden', "another site's page needs a bearer token", { reason: 'foreign-origin' });
  }
  const server = createMcpServer(runReview);
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await transport.handleRequest(request, { parsedBody: parseJsonBody(body) });
  } finally {
    await server.close();
  }
}
