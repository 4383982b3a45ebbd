/** The fields that the schemas of several providers share. */
import * as z from 'zod';
import { caBundleSchema, dnsNameSchema } from '../../resources/fields.ts';

/** Returns the arguments of a `refine` call that requires exactly one of the fields `names`. */
export function requireExactlyOne(...names: string[]): [(value: Record<string, unknown>) => boolean, string] {
  return [
    (value) => names.filter((name) => value[name] !== undefined).length === 1,
    `must have exactly one of ${new Intl.ListFormat('en-GB').format(names)}`,
  ];
}

/** Builds the schema of a field that ESO has and the hub does not support. `replacement` says what to use instead. */
export function buildUnsupportedField(replacement: string) {
  return z.never({ error: `is not supported; ${replacement}` }).optional();
}

export const credentialKeySchema = z.string().regex(/^[\w.-]{1,253}$/, 'must be letters, digits, "-", "_" or "."');

/** The names of credentials are global to the hub, so `namespace` has no effect. */
export const secretRefSchema = z
  .strictObject({ name: dnsNameSchema, key: credentialKeySchema, namespace: z.string().optional() })
  .describe('A value given by `fleetgate store credential set NAME KEY`');

export type SecretRef = z.output<typeof secretRefSchema>;

export const CA_FIELDS = {
  caBundle: caBundleSchema.optional(),
  caProvider: secretRefSchema.extend({ type: z.enum(['Secret', 'ConfigMap']) }).optional(),
};

export const awsRegionSchema = z
  .string()
  .regex(/^[a-z]{2,}(-[a-z]+)+-\d+$/, 'must be an AWS region, such as eu-west-1');

export const AWS_AUTH_FIELDS = {
  secretRef: z
    .strictObject({
      accessKeyIDSecretRef: secretRefSchema,
      secretAccessKeySecretRef: secretRefSchema,
      sessionTokenSecretRef: secretRefSchema.optional(),
    })
    .optional(),
  jwt: buildUnsupportedField("leave it out to use the broker's own IAM role, and set role to assume another"),
};
