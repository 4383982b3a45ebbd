import * as z from 'zod';
import { validateOutboundUrl } from '../../platform/outbound/url-policy.ts';
import {
  API_VERSION,
  buildManifestSchema,
  buildMetadataSchema,
  caBundleSchema,
  dnsLabelSchema,
  outboundUrlSchema,
} from '../resources/fields.ts';
import { HUB_ISSUER } from './caller.ts';
import { validateKeySet } from './inline-keys.ts';

const textSchema = z.string().min(1).max(1024);
const claimValueSchema = z.union([z.string(), z.number(), z.boolean()]);

export const audiencesSchema = z.array(textSchema).max(20);

const requiredClaimsSchema = z.record(
  textSchema,
  z.union([claimValueSchema, z.array(claimValueSchema).min(1)], { error: 'must be a value or a list of values' }),
);

export const inlineKeysSchema = z
  .union([z.looseObject({ keys: z.array(z.record(z.string(), z.unknown())) }), z.string()], {
    error: 'must be a JSON Web Key Set: {keys: [...]}',
  })
  .superRefine((keySet, context) => {
    const message = validateKeySet(keySet);
    if (message) context.addIssue({ code: 'custom', message });
  })
  .describe('Public keys as a JSON Web Key Set, or its JSON text. The hub then never calls the issuer');

const specFieldsSchema = z.strictObject({
  type: z.enum(['oidc', 'kubernetes', 'x509']).default('oidc'),
  issuerURL: z.string().min(1).max(2048).optional().describe('Exactly the iss claim of its tokens'),
  audiences: audiencesSchema.optional().describe('Audiences that open the hub. No cluster may accept these'),
  reviewAudiences: audiencesSchema
    .optional()
    .describe('Audiences that clusters and MCP servers hold: good for reviews only'),
  claims: z
    .strictObject({
      username: textSchema.optional().describe('Default: sub'),
      groups: textSchema.optional().describe('Default: groups'),
      audience: textSchema.optional().describe('Default: aud'),
    })
    .optional()
    .describe('Where a token holds each value: a claim name, or a dotted path'),
  requiredClaims: requiredClaimsSchema.optional().describe('Each claim must have the value, or one of the values'),
  caBundle: caBundleSchema.optional(),
  jwksURL: outboundUrlSchema.optional().describe('Where the keys are, in place of discovery'),
  jwks: inlineKeysSchema.optional(),
  clientID: textSchema.optional().describe('The public client that fleetgate login and the console sign in with'),
  scopes: z.array(z.string().regex(/^\S+$/, 'must be one scope, without spaces')).optional(),
  tokenType: z.enum(['id', 'access']).optional().describe('Which token of a sign-in goes to the hub. Default: id'),
});

export type IssuerSpec = z.output<typeof specFieldsSchema>;

interface SpecError {
  field: keyof IssuerSpec;
  message: string;
}

const SIGN_IN_FIELDS = ['claims', 'clientID', 'scopes', 'tokenType'] as const;
const TOKEN_FIELDS = ['issuerURL', 'audiences', 'reviewAudiences', 'requiredClaims', 'jwksURL', 'jwks'] as const;
const INAPPLICABLE_FIELDS: Record<IssuerSpec['type'], readonly (keyof IssuerSpec)[]> = {
  oidc: [],
  kubernetes: SIGN_IN_FIELDS,
  x509: [...SIGN_IN_FIELDS, ...TOKEN_FIELDS],
};

/** Applies the rules that involve more than one field. */
function validateSpec(spec: IssuerSpec): SpecError[] {
  const errors = INAPPLICABLE_FIELDS[spec.type]
    .filter((field) => spec[field] !== undefined)
    .map((field) => ({ field, message: `does not apply to type ${spec.type}` }));
  if (spec.type !== 'x509') return [...errors, ...validateTokenFields(spec)];
  if (!spec.caBundle) errors.push({ field: 'caBundle', message: 'is required for type x509' });
  return errors;
}

function validateTokenFields(spec: IssuerSpec): SpecError[] {
  const { audiences = [], reviewAudiences = [] } = spec;
  const errors: SpecError[] = [];

  const urlError = validateIssuerUrl(spec);
  if (urlError) errors.push({ field: 'issuerURL', message: urlError });

  if (audiences.length + reviewAudiences.length === 0) {
    errors.push({ field: 'audiences', message: 'must name at least one audience' });
  }
  const sharedAudience = reviewAudiences.find((audience) => audiences.includes(audience));
  if (sharedAudience) {
    const message = `${sharedAudience} is in audiences too, but the hub must not accept a token that clusters receive`;
    errors.push({ field: 'reviewAudiences', message });
  }

  if (spec.jwks && spec.jwksURL) errors.push({ field: 'jwks', message: 'cannot be set together with jwksURL' });
  return errors;
}

function validateIssuerUrl({ type, issuerURL, jwks, jwksURL }: IssuerSpec): string | undefined {
  if (issuerURL === undefined) return 'is required';
  // Some distributions put a plain name, such as `rke`, in the `iss` of ServiceAccount tokens.
  if (type === 'kubernetes' && (jwks || jwksURL) && /^[\w./-]+$/.test(issuerURL)) return undefined;
  if (issuerURL.endsWith('/.well-known/openid-configuration')) return 'must end before /.well-known';
  return validateOutboundUrl(issuerURL, { allowLoopback: true });
}

const specSchema = specFieldsSchema.superRefine((spec, context) => {
  for (const { field, message } of validateSpec(spec)) context.addIssue({ code: 'custom', path: [field], message });
});

const nameSchema = dnsLabelSchema.refine((name) => name !== HUB_ISSUER, "is reserved for the hub's own credentials");

export const issuerSchema = buildManifestSchema(API_VERSION, 'Issuer', {
  metadata: buildMetadataSchema(nameSchema),
  spec: specSchema,
});

export type Issuer = z.output<typeof issuerSchema>;
export type IssuerManifest = z.input<typeof issuerSchema>;
