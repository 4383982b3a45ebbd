import * as z from 'zod';
import { parseDuration } from '../../platform/clock/duration.ts';
import {
  API_VERSION,
  buildManifestSchema,
  buildMetadataSchema,
  caBundleSchema,
  dnsLabelSchema,
  outboundUrlSchema,
  roleArnSchema,
} from '../resources/fields.ts';
import { CLUSTER_MODES, DEFAULT_CLUSTER_MODE, getCapabilities } from './modes.ts';

const MIN_SCAN_INTERVAL_MS = 60_000;
const MAX_SCAN_INTERVAL_MS = 366 * 86_400_000;

const textSchema = z.string().min(1).max(256);

export const clusterLoginSchema = z
  .strictObject({
    oidc: z.strictObject({ clientID: textSchema, scopes: z.array(textSchema).optional() }).optional(),
    eks: z.strictObject({ clusterName: textSchema, region: textSchema }).optional(),
    aks: z.strictObject({}).optional(),
  })
  .refine((methods) => Object.keys(methods).length === 1, 'must have exactly one of oidc, eks and aks')
  .describe('How kubectl signs in to the cluster');

const identitySchema = z.strictObject({
  issuer: dnsLabelSchema.describe('The name of an Issuer'),
  usernamePrefix: z.string().max(1024).optional().describe('What the API server puts before usernames'),
  groupsPrefix: z.string().max(1024).optional().describe('What the API server puts before groups'),
  login: clusterLoginSchema.optional(),
});

function hasUniqueIssuers(identities: ClusterIdentity[]): boolean {
  return new Set(identities.map(({ issuer }) => issuer)).size === identities.length;
}

const specSchema = z
  .strictObject({
    displayName: z.string().max(256).optional(),
    mode: z.enum(CLUSTER_MODES).default(DEFAULT_CLUSTER_MODE),
    server: outboundUrlSchema.optional().describe('The API server, as the hub reaches it'),
    endpoint: z
      .url({ protocol: /^https$/, error: 'must be an https URL' })
      .regex(/^[^@?#\s]*$/, 'must have no user, query or fragment')
      .max(2048)
      .optional()
      .describe('The address that users call, where it differs from server'),
    caBundle: caBundleSchema.optional(),
    scanInterval: z
      .string()
      .refine(
        (interval) => (parseDuration(interval) ?? 0) >= MIN_SCAN_INTERVAL_MS,
        'must be a duration of 1m or more, such as 5m',
      )
      .refine((interval) => (parseDuration(interval) ?? 0) <= MAX_SCAN_INTERVAL_MS, 'must be a year or less')
      .default('5m'),
    identities: z
      .array(identitySchema)
      .refine(hasUniqueIssuers, 'names an issuer twice')
      .optional()
      .describe('Whose tokens this cluster accepts'),
    pusher: z
      .strictObject({
        issuer: dnsLabelSchema,
        user: z.string().min(1),
        image: z
          .string()
          .regex(/^\w[\w./:@-]{0,511}$/, 'must be an image, such as registry.example.com/fleetgate:1.0.0')
          .optional()
          .describe("The image of the bootstrap's CronJob"),
      })
      .optional()
      .describe('Who may send its snapshots'),
    scanner: z
      .strictObject({
        eks: z.strictObject({
          clusterName: textSchema,
          region: z.string().regex(/^[a-z0-9-]+$/, 'must be an AWS region'),
          roleArn: roleArnSchema,
        }),
      })
      .optional()
      .describe('Scan through an IAM role instead of a stored token'),
  })
  .superRefine(({ scanner, mode, server }, context) => {
    if (scanner && (!getCapabilities({ mode }).supportsIamScanner || !server)) {
      context.addIssue({ code: 'custom', path: ['scanner'], message: 'needs mode scan and a server' });
    }
  });

export const clusterSchema = buildManifestSchema(API_VERSION, 'Cluster', {
  metadata: buildMetadataSchema(dnsLabelSchema),
  spec: specSchema.prefault({}),
});

export type Cluster = z.output<typeof clusterSchema>;
export type ClusterManifest = z.input<typeof clusterSchema>;
export type ClusterIdentity = z.output<typeof identitySchema>;
export type ClusterLogin = z.output<typeof clusterLoginSchema>;
