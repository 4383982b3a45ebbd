import * as z from 'zod';
import { CLUSTER_WIDE } from '../rbac/scope.ts';
import {
  API_VERSION,
  buildManifestSchema,
  buildMetadataSchema,
  dnsLabelSchema,
  dnsNameSchema,
  expirySchema,
  subjectNameSchema,
} from '../resources/fields.ts';
import { LIFETIME_FIELDS } from '../resources/lifetime.ts';
import { findTierScopeError, TIERS } from './tiers.ts';

const subjectSchema = z
  .strictObject({
    issuer: dnsLabelSchema.describe('The name of an Issuer, or "fleetgate" for a bot with a hub credential'),
    user: subjectNameSchema.optional(),
    group: subjectNameSchema.optional(),
  })
  .refine(
    ({ user, group }) => (user === undefined) !== (group === undefined),
    'must have exactly one of user and group',
  );

const SPEC_FIELDS = {
  subject: subjectSchema,
  cluster: dnsLabelSchema.describe('The name of a Cluster in managed mode'),
  tier: z.enum(TIERS),
  namespace: z
    .string()
    .refine((name) => name === CLUSTER_WIDE || dnsLabelSchema.safeParse(name).success, 'must be a namespace, or "*"')
    .describe('One namespace, or "*" for the whole cluster'),
  expiresAt: expirySchema.optional().describe('When the grant ends. cluster-admin must have one'),
  acceptPrivilegedPods: z
    .boolean()
    .optional()
    .describe('Allow a tier that starts containers in a namespace that enforces no Pod Security level'),
};

const specSchema = z.strictObject(SPEC_FIELDS).superRefine((spec, context) => {
  const message = findTierScopeError(spec);
  if (message) context.addIssue({ code: 'custom', path: ['namespace'], message });
  if (spec.tier === 'cluster-admin' && !spec.expiresAt) {
    context.addIssue({ code: 'custom', path: ['expiresAt'], message: 'cluster-admin is granted only with an expiry' });
  }
});

export const grantSchema = buildManifestSchema(API_VERSION, 'Grant', {
  metadata: buildMetadataSchema(dnsNameSchema),
  spec: specSchema,
});

export type Grant = z.output<typeof grantSchema>;

export const grantStatusSchema = z.object({
  phase: z
    .enum(['Active', 'Pending', 'Blocked', 'Expired'])
    .describe('Pending: it is not applied to the cluster yet. Blocked: it allows nothing, and message says why'),
  message: z.string().optional(),
});

export type GrantStatus = z.output<typeof grantStatusSchema>;

export const grantRequestSchema = z.strictObject({
  ...SPEC_FIELDS,
  ...LIFETIME_FIELDS,
  name: dnsNameSchema
    .optional()
    .describe('Default: derived from the subject, cluster, tier and namespace, so that a repeat renews'),
});

export type GrantRequest = z.output<typeof grantRequestSchema>;

export const liveGrantSchema = z.object({
  ...SPEC_FIELDS,
  name: z.string(),
  subject: z.object({ issuer: z.string(), kind: z.enum(['User', 'Group']), name: z.string() }),
  clusterUid: z.string().describe('The grant counts only while this is the uid of a cluster in managed mode'),
  expiresAt: z.number().optional().describe('In milliseconds since the epoch'),
  changedAt: z.number().describe('When its spec last changed, in milliseconds since the epoch'),
});

/** A grant that has not expired. */
export type LiveGrant = z.output<typeof liveGrantSchema>;
