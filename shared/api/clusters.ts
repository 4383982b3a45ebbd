import * as z from 'zod';
import { bootstrapSchema, clusterTokensSchema } from '../domain/bootstrap/schema.ts';
import { clusterKind } from '../domain/clusters/kind.ts';
import type { Cluster } from '../domain/clusters/schema.ts';
import { type ClusterStatus, clusterNamespaceSchema } from '../domain/clusters/status-schema.ts';
import { caBundleSchema, dnsLabelSchema, outboundUrlSchema } from '../domain/resources/fields.ts';
import { buildListSchema, type ResourceResponse } from '../domain/resources/results.ts';
import { buildResourceResponseSchema, emptyResponseSchema, uploadPartSchema, uploadQuerySchema } from './common.ts';
import { defineRoute } from './route.ts';

export type ClusterResponse = ResourceResponse<Cluster, ClusterStatus>;

const clusterResponseSchema = buildResourceResponseSchema<Cluster, ClusterStatus>(clusterKind);

const syncResponseSchema = z.union([
  clusterResponseSchema,
  z.object({ statusUrl: z.string() }).describe('With 202, while the sync run is in progress'),
]);

/** The cluster once its sync run has ended, or the URL to poll until then. */
export type SyncResponse = z.output<typeof syncResponseSchema>;

const bootstrapQuerySchema = z.object({
  hubURL: outboundUrlSchema
    .optional()
    .describe("For push mode: the hub's address as the cluster's pods reach it. Default: that of this request"),
  hubCA: caBundleSchema.optional().describe("For push mode: the hub's CA, if it is private"),
});

/** The hub as a pushing cluster's pods reach it. */
export type PusherHub = z.output<typeof bootstrapQuerySchema>;

const sourceSchema = dnsLabelSchema.describe(
  'The name of another authorizer, whose bindings count beside those of the cluster',
);

export const CLUSTER_ROUTES = {
  getBootstrap: defineRoute({
    method: 'GET',
    path: '/api/clusters/:cluster/bootstrap',
    access: 'auditor',
    action: 'bootstrap.get',
    summary: "The manifest for a cluster's mode, and the command that prints its tokens",
    query: bootstrapQuerySchema,
    response: bootstrapSchema,
  }),
  getBootstrapManifest: defineRoute({
    method: 'GET',
    path: '/api/clusters/:cluster/bootstrap.yaml',
    access: 'auditor',
    action: 'bootstrap.manifest',
    summary: "The manifest for a cluster's mode, for kubectl apply",
    query: bootstrapQuerySchema,
    response: z.string(),
    responseType: 'application/yaml',
  }),
  saveTokens: defineRoute({
    method: 'PUT',
    path: '/api/clusters/:cluster/tokens',
    access: 'admin',
    action: 'tokens.put',
    summary: "Validate and encrypt a cluster's tokens, and start a sync run",
    body: clusterTokensSchema,
    response: clusterResponseSchema,
  }),
  syncCluster: defineRoute({
    method: 'POST',
    path: '/api/clusters/:cluster/reconcile',
    access: 'admin',
    action: 'clusters.reconcile',
    summary: 'Start one sync run now',
    response: syncResponseSchema,
  }),
  getSyncResult: defineRoute({
    method: 'GET',
    path: '/api/clusters/:cluster/passes/:id',
    access: 'signed-in',
    action: 'passes.get',
    summary: 'The status URL of a 202: 202 during the sync run, and then the response to its request',
    response: syncResponseSchema,
  }),
  listNamespaces: defineRoute({
    method: 'GET',
    path: '/api/clusters/:cluster/namespaces',
    access: 'auditor',
    action: 'namespaces.list',
    summary: "A cluster's namespaces with their Pod Security level, as of its last sync run",
    response: buildListSchema(clusterNamespaceSchema),
  }),
  putSnapshot: defineRoute({
    method: 'PUT',
    path: '/api/clusters/:cluster/snapshot',
    access: 'signed-in',
    action: 'snapshots.put',
    summary: "Index a Kubernetes List of roles and bindings, as JSON or gzip. For admins and the cluster's pusher",
    query: z.strictObject({
      source: sourceSchema.optional(),
      takenAt: z.iso
        .datetime({ offset: true })
        .optional()
        .describe('When the objects were read. A snapshot that is older than the indexed one gets 409'),
      kubernetesVersion: z.string().max(64).optional().describe("The cluster's version"),
      ...uploadQuerySchema.shape,
    }),
    body: z
      .unknown()
      .describe('The output of kubectl get clusterroles,roles,clusterrolebindings,rolebindings -A -o json'),
    response: syncResponseSchema,
  }),
  putSnapshotPart: defineRoute({
    method: 'PUT',
    path: '/api/clusters/:cluster/uploads/:upload/:part',
    access: 'signed-in',
    action: 'snapshots.upload',
    summary: 'Send one part, of up to 4 MB, of a snapshot that is too large for one request',
    body: uploadPartSchema,
    bodyType: 'application/octet-stream',
    response: emptyResponseSchema,
  }),
  deleteSource: defineRoute({
    method: 'DELETE',
    path: '/api/clusters/:cluster/snapshot',
    access: 'admin',
    action: 'snapshots.delete',
    summary: 'Remove a named source',
    query: z.strictObject({ source: sourceSchema }),
    response: syncResponseSchema,
  }),
};
