import * as z from 'zod';
import { validateOutboundUrl } from '../../platform/outbound/url-policy.ts';
import { audiencesSchema, inlineKeysSchema } from '../identity/schema.ts';
import {
  buildManifestSchema,
  buildMetadataSchema,
  caBundleSchema,
  dnsLabelSchema,
  dnsNameSchema,
  labelsSchema,
  outboundUrlSchema,
} from '../resources/fields.ts';
import type { Kind } from '../resources/kind.ts';
import { validationStatusSchema } from '../secret-stores/schema.ts';
import { FEDERATION_API_VERSION } from './protocol.ts';

const trustedIssuerSchema = z
  .strictObject({
    name: dnsNameSchema,
    issuerURL: z.string().min(1).max(2048).describe('Exactly the iss claim of its tokens'),
    audiences: audiencesSchema.optional().describe('Default: secureguard-federation'),
    caBundle: caBundleSchema.optional(),
    jwksURL: outboundUrlSchema.optional().describe('Where the keys are, in place of discovery'),
    jwks: inlineKeysSchema.optional(),
    labels: labelsSchema.optional().describe("For a policy's issuerSelector"),
  })
  .superRefine(({ issuerURL, jwks, jwksURL }, context) => {
    // Without discovery, `issuerURL` is only compared with `iss`, which in some clusters is not a URL.
    const message = jwks || jwksURL ? undefined : validateOutboundUrl(issuerURL, { allowLoopback: true });
    if (message) context.addIssue({ code: 'custom', path: ['issuerURL'], message });
    if (jwks && jwksURL) context.addIssue({ code: 'custom', path: ['jwks'], message: 'cannot be given with jwksURL' });
  });

const exposedStoreSchema = z.strictObject({
  name: dnsNameSchema.describe('The name that policies and requests use'),
  secretStoreRef: z.strictObject({
    kind: z.enum(['SecretStore', 'ClusterSecretStore']).default('SecretStore'),
    name: dnsNameSchema,
    namespace: dnsLabelSchema.optional(),
  }),
  requireClientCertificate: z.boolean().optional(),
});

/** Builds the schema of a list in which no two entries have the same name. */
function buildNamedListSchema<T extends z.ZodType<{ name: string }>>(entrySchema: T) {
  return z.array(entrySchema).superRefine((entries, context) => {
    const usedNames = new Set<string>();
    for (const [index, { name }] of entries.entries()) {
      if (usedNames.has(name))
        context.addIssue({ code: 'custom', path: [index, 'name'], message: `${name} is used twice` });
      usedNames.add(name);
    }
  });
}

const specSchema = z.strictObject({
  listen: z
    .strictObject({ port: z.int().optional(), tls: z.record(z.string(), z.unknown()).optional() })
    .optional()
    .describe('Has no effect'),
  trustedIssuers: buildNamedListSchema(trustedIssuerSchema).optional(),
  exposedStores: buildNamedListSchema(exposedStoreSchema).optional(),
});

const federationServerSchema = buildManifestSchema(FEDERATION_API_VERSION, 'FederationServer', {
  metadata: buildMetadataSchema(dnsNameSchema),
  spec: specSchema,
});

export type FederationServer = z.output<typeof federationServerSchema>;
export type FederationIssuer = z.output<typeof trustedIssuerSchema>;
export type ExposedStore = z.output<typeof exposedStoreSchema>;

export const federationServerKind: Kind<FederationServer> = {
  kind: 'FederationServer',
  apiVersion: FEDERATION_API_VERSION,
  plural: 'federationservers',
  keyClass: 'federation',
  schema: federationServerSchema,
  statusSchema: validationStatusSchema,
};
