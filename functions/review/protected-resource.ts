/** OAuth protected-resource metadata (RFC 9728), from which an MCP client learns where to get a token. */
import { listAuthorizationServers } from '../../shared/domain/identity/repository.ts';
import type { Reader } from '../../shared/platform/table/reader.ts';

export const METADATA_PATH = '/.well-known/oauth-protected-resource';

/** Returns the `WWW-Authenticate` header that directs a client to the metadata. */
export function buildMcpChallenge(requestUrl: string): string {
  return `Bearer resource_metadata="${new URL(`${METADATA_PATH}/mcp`, requestUrl)}"`;
}

export async function getResourceMetadata(reader: Reader, requestUrl: string) {
  return {
    resource: new URL('/mcp', requestUrl).href,
    resource_name: 'Fleetgate',
    authorization_servers: await listAuthorizationServers(reader),
    bearer_methods_supported: ['header'],
  };
}
