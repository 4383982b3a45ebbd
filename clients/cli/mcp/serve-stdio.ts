import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { createMcpServer } from '../../../shared/domain/mcp/server.ts';
import type { ReviewSpec } from '../../../shared/domain/reviews/protocol.ts';
import { FleetgateError, hasCode } from '../../../shared/platform/errors/fleetgate-error.ts';
import { connectHub } from '../../login/hub-connection.ts';

export async function serveStdio(): Promise<void> {
  await createMcpServer(runReview).connect(new StdioServerTransport());
}

/** Selects the hub on each call, so that a sign-in takes effect without a restart of the MCP client. */
async function runReview(spec: ReviewSpec) {
  try {
    const hub = await connectHub();
    return await hub.review(spec);
  } catch (error) {
    if (!hasCode(error, 'Unauthorized')) throw error;
    const advice = 'Ask the user to run `fleetgate login` in a terminal.';
    throw new FleetgateError('Unauthorized', `${error.message}. ${advice}`);
  }
}
