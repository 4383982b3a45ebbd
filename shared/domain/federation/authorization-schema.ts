import * as z from 'zod';
import { getErrorMessage } from '../../platform/errors/fleetgate-error.ts';
import { buildManifestSchema, buildMetadataSchema, dnsNameSchema, labelsSchema } from '../resources/fields.ts';
import type { Kind } from '../resources/kind.ts';
import { LABEL_KEY_PATTERN } from '../resources/label-selector.ts';
import { requireExactlyOne } from '../secret-stores/providers/fields.ts';
import { validationStatusSchema } from '../secret-stores/schema.ts';
import { MAX_KEY_LENGTH } from '../secret-stores/secret-key.ts';
import { buildClaimConditions } from './claim-conditions.ts';
import { parseGlob } from './glob.ts';
import { findOwnerCondition, OWNER_ADVICE } from './owner-binding.ts';
import { FEDERATION_API_VERSION } from './protocol.ts';

const MAX_ALTERNATIVES = 50;

const expressionSchema = z
  .strictObject({
    key: z.string().regex(LABEL_KEY_PATTERN, 'is not a valid label key'),
    operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
    values: z.array(z.string()).max(MAX_ALTERNATIVES).optional(),
  })
  .refine(
    ({ operator, values = [] }) => {
      const takesValues = operator === 'In' || operator === 'NotIn';
      const hasValues = values.length > 0;
      return takesValues === hasValues;
    },
    {
      path: ['values'],
      message: 'is required for In and NotIn, and not allowed for other operators',
    },
  );

const issuerSelectorSchema = z.strictObject({
  matchLabels: labelsSchema.optional(),
  matchExpressions: z.array(expressionSchema).optional(),
});

const ISSUER_FIELDS = {
  issuer: dnsNameSchema.optional().describe('The name of a trusted issuer'),
  issuerSelector: issuerSelectorSchema.optional().describe('Trusted issuers, by their labels'),
};

const SERVICE_ACCOUNT_PATTERN = /^(\*|[a-z0-9][a-z0-9-]{0,62})\/(\*|[a-z0-9][a-z0-9.-]{0,252})$/;

const kubernetesSchema = z
  .strictObject({
    ...ISSUER_FIELDS,
    serviceAccount: z.string().regex(SERVICE_ACCOUNT_PATTERN, 'must be namespace/name, where either may be "*"'),
  })
  .refine(...requireExactlyOne('issuer', 'issuerSelector'));

const claimValueSchema = z.union([z.string().min(1).max(2048), z.int(), z.boolean()]);

const oidcSchema = z
  .strictObject({
    ...ISSUER_FIELDS,
    subject: z.string().min(1).max(2048).optional().describe('The sub claim. "*" stands for any text'),
    claims: z
      .record(
        z.string().min(1).max(256),
        z.union([claimValueSchema, z.array(claimValueSchema).min(1).max(MAX_ALTERNATIVES)]),
      )
      .optional()
      .describe('Every claim must match its value, or one of its values. "*" stands for any text'),
  })
  .refine(...requireExactlyOne('issuer', 'issuerSelector'))
  .refine(
    (identity) => findOwnerCondition(buildClaimConditions(identity)),
    `needs subject or claims, and ${OWNER_ADVICE}`,
  );

const ruleSchema = z.strictObject({
  store: dnsNameSchema.describe('The name of an exposed store'),
  keys: z.array(z.string().min(1).max(MAX_KEY_LENGTH)).min(1).describe('Globs; "**" matches any depth'),
});

const specSchema = z
  .strictObject({
    identity: z
      .strictObject({ kubernetes: kubernetesSchema.optional(), oidc: oidcSchema.optional() })
      .refine(...requireExactlyOne('kubernetes', 'oidc')),
    allow: z.array(ruleSchema).default([]),
  })
  .superRefine(({ identity, allow }, context) => {
    for (const [ruleIndex, { keys }] of allow.entries()) {
      for (const [keyIndex, pattern] of keys.entries()) {
        const message = validateKeyPattern(pattern, { hasNamespace: identity.oidc === undefined });
        if (message) context.addIssue({ code: 'custom', path: ['allow', ruleIndex, 'keys', keyIndex], message });
      }
    }
  });

function validateKeyPattern(pattern: string, { hasNamespace }: { hasNamespace: boolean }): string | undefined {
  try {
    const needsNamespace = parseGlob(pattern).variables.includes('namespace');
    return needsNamespace && !hasNamespace ? `uses \${namespace}, which only a kubernetes identity has` : undefined;
  } catch (error) {
    return getErrorMessage(error);
  }
}

const federationAuthorizationSchema = buildManifestSchema(FEDERATION_API_VERSION, 'FederationAuthorization', {
  metadata: buildMetadataSchema(dnsNameSchema),
  spec: specSchema,
});

export type FederationAuthorization = z.output<typeof federationAuthorizationSchema>;
export type IssuerSelector = z.output<typeof issuerSelectorSchema>;

export const federationAuthorizationKind: Kind<FederationAuthorization> = {
  kind: 'FederationAuthorization',
  apiVersion: FEDERATION_API_VERSION,
  plural: 'federationauthorizations',
  keyClass: 'federation',
  schema: federationAuthorizationSchema,
  statusSchema: validationStatusSchema,
};
