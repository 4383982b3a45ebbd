/** The queries about who has which access across the fleet, and their results. Clients import only the types. */
import * as z from 'zod';
import { credentialSchema, disabledAccountSchema } from '../accounts/schema.ts';
import type { HubRole } from '../identity/roles.ts';
import { resourceAttributesSchema } from '../rbac/attributes-schema.ts';
import type { ResourceAttributes } from '../rbac/rules.ts';
import { dnsLabelSchema, subjectNameSchema } from '../resources/fields.ts';
import { pageMetadataSchema } from '../resources/results.ts';

const fleetQuerySchema = z.strictObject({
  labelSelector: z.string().optional(),
  clusterName: dnsLabelSchema.optional(),
  limit: z.int().min(0).optional().describe('The maximum number of clusters in a page'),
  continue: z.string().optional().describe("The previous page's metadata.continue"),
});

/** A page also ends at the gateway's limits of size and duration, and may then have no clusters. */
export type FleetQuery = z.output<typeof fleetQuerySchema>;

export const whoCanQuerySchema = fleetQuerySchema.extend({
  resourceAttributes: resourceAttributesSchema,
  issuer: dnsLabelSchema.optional().describe('Only the users and groups of this issuer'),
});

/** The typed client takes Kubernetes' own ResourceAttributes, in which every field is optional. */
export type WhoCanQuery = Omit<z.output<typeof whoCanQuerySchema>, 'resourceAttributes'> & {
  resourceAttributes: ResourceAttributes;
};

export const subjectAccessQuerySchema = fleetQuerySchema.extend({
  issuer: dnsLabelSchema,
  user: subjectNameSchema,
  groups: z
    .array(subjectNameSchema)
    .optional()
    .describe("The user's groups, which the hub otherwise learns only from their token"),
});

export type SubjectAccessQuery = z.output<typeof subjectAccessQuerySchema>;

const boundAccessSchema = z.object({
  issuer: z
    .string()
    .describe(
      'Empty for a subject that the cluster authenticates otherwise, such as a ServiceAccount or a certificate',
    ),
  kind: z.enum(['User', 'Group']).describe('A ServiceAccount is the user system:serviceaccount:<namespace>:<name>'),
  name: z.string().describe("As in the issuer's tokens or, without an issuer, as in the binding"),
  via: z.enum(['direct', 'proxy']),
  namespace: z.string().describe('* is the whole cluster'),
  binding: z.string(),
  bindingKind: z.enum(['ClusterRoleBinding', 'RoleBinding', 'Grant']),
  role: z.string().describe("ClusterRole/<name>, Role/<name>, or a grant's tier"),
  source: z.string().optional().describe("The named source of a binding that is not the cluster's own"),
  expiresAt: z.string().optional(),
});

/** One subject of one binding or grant. */
export type BoundAccess = z.output<typeof boundAccessSchema>;

const clusterAccessSchema = z.object({
  clusterName: z.string(),
  stale: z.boolean(),
  subjects: z.array(boundAccessSchema),
});

export type ClusterAccess = z.output<typeof clusterAccessSchema>;

const clusterWarningSchema = z.object({
  clusterName: z.string(),
  reason: z.enum(['not-indexed', 'stale', 'unseen-authorizer']),
  message: z.string(),
});

/** Why the result may be incomplete for a cluster, which need not be among those listed. */
export type ClusterWarning = z.output<typeof clusterWarningSchema>;

const fleetResultSchema = z.object({
  clusters: z
    .array(clusterAccessSchema)
    .describe('Sorted by name. A cluster with very many subjects can continue in the next page'),
  warnings: z.array(clusterWarningSchema).describe('Why the result may be incomplete'),
});

export type FleetResult = z.output<typeof fleetResultSchema>;

export const fleetPageSchema = fleetResultSchema.extend({ metadata: pageMetadataSchema });

export type FleetPage = z.output<typeof fleetPageSchema>;

const hubAccountSchema = z.object({
  role: z.enum(['admin', 'auditor', 'none'] satisfies HubRole[]),
  disabled: disabledAccountSchema.optional(),
  credentials: z.array(credentialSchema),
});

/** A user's access to the hub itself. */
export type HubAccount = z.output<typeof hubAccountSchema>;

export const subjectAccessPageSchema = fleetPageSchema.extend({ account: hubAccountSchema });

export type SubjectAccessPage = z.output<typeof subjectAccessPageSchema>;
