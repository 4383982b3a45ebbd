import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import * as z from 'zod';
import packageJson from '../../../package.json' with { type: 'json' };
import { describeRequest } from '../rbac/describe.ts';
import { resolveRequest } from '../rbac/resource-names.ts';
import type { ResourceAttributes } from '../rbac/rules.ts';
import type { ReviewSpec } from '../reviews/protocol.ts';
import { findTargets, type RunReview, targetPageSchema } from './targets.ts';

const buildTextSchema = (description: string) => z.string().max(4096).optional().describe(description);

// Both schemas are strict, because ignoring a mistyped argument would make the query wider.
const listArgumentsSchema = z.strictObject({
  cluster: buildTextSchema('Only the cluster of this name. Its answer lists more of its namespaces and labels'),
  labelSelector: buildTextSchema('Only clusters whose labels match, such as env=prod,region in (eu,us)'),
  limit: z.int().min(1).max(200).default(50).describe('The most clusters to return. A page may end sooner'),
  continue: buildTextSchema('From the previous page'),
});

const canIArgumentsSchema = z.strictObject({
  verb: z.string().min(1).describe('Such as get, list, create, patch or delete'),
  resource: z.string().min(1).describe('Such as pods, deployments, pods/exec or certificates.cert-manager.io'),
  group: buildTextSchema('The API group, if `resource` does not say it. Not needed for built-in resources'),
  subresource: buildTextSchema('Such as log or scale'),
  name: buildTextSchema('The name of one object'),
  namespace: buildTextSchema('Without it, a cluster is listed with the namespaces in which the request is allowed'),
  ...listArgumentsSchema.shape,
});

const canIResultSchema = targetPageSchema.extend({
  request: z.string().describe('The request, as it was understood'),
  allowed: z.boolean().describe('Whether any cluster on this page allows it'),
});

const READ_ONLY_ANNOTATIONS = {
  readOnlyHint: true,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};

/** Creates the server of `/mcp` and of `fleetgate mcp`. The model sees any error that `runReview` throws. */
export function createMcpServer(runReview: RunReview): McpServer {
  const server = new McpServer({ name: 'fleetgate', version: packageJson.version });

  server.registerTool(
    'targets_list',
    {
      title: 'List reachable clusters',
      description:
        'Lists the Kubernetes clusters that the user can reach, by name, with the namespaces they can see in each. ' +
        'A fleet can have thousands: narrow with labelSelector or cluster rather than reading every page.',
      inputSchema: listArgumentsSchema,
      outputSchema: targetPageSchema,
      annotations: READ_ONLY_ANNOTATIONS,
    },
    async (args) => toToolResult(await findTargets(runReview, toReviewSpec(args))),
  );

  server.registerTool(
    'can_i',
    {
      title: 'Find where a request is allowed',
      description:
        'Lists the clusters in which the user may make a Kubernetes request, as `kubectl auth can-i` would for each. ' +
        'Give cluster and namespace for a plain yes or no.',
      inputSchema: canIArgumentsSchema,
      outputSchema: canIResultSchema,
      annotations: READ_ONLY_ANNOTATIONS,
    },
    async (args) => {
      const resourceAttributes = toResourceAttributes(args);
      const page = await findTargets(runReview, { ...toReviewSpec(args), resourceAttributes });
      return toToolResult({ request: describeRequest(resourceAttributes), allowed: page.clusters.length > 0, ...page });
    },
  );
  return server;
}

function toReviewSpec(args: z.output<typeof listArgumentsSchema>): ReviewSpec {
  return { clusterName: args.cluster, labelSelector: args.labelSelector, limit: args.limit, continue: args.continue };
}

function toResourceAttributes(args: z.output<typeof canIArgumentsSchema>): ResourceAttributes {
  const { verb, resource, group, subresource, name, namespace } = args;
  // The group goes after the resource type and before any subresource, unless the type is qualified already.
  const qualifiedResource = group ? resource.replace(/^[^./]+(?=\/|$)/, (type) => `${type}.${group}`) : resource;
  // Models often pass an empty string for an argument that they do not need.
  return resolveRequest({
    verb,
    resource: qualifiedResource,
    subresource: subresource || undefined,
    name: name || undefined,
    namespace: namespace || undefined,
  });
}

function toToolResult(structuredContent: Record<string, unknown>) {
  return { structuredContent, content: [{ type: 'text' as const, text: JSON.stringify(structuredContent) }] };
}
