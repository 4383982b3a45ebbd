import * as z from 'zod';
import { HUB_ISSUER } from '../identity/caller.ts';
import { dnsLabelSchema, subjectNameSchema } from '../resources/fields.ts';
import { LIFETIME_FIELDS } from '../resources/lifetime.ts';

export const accountSchema = z.strictObject({ issuer: dnsLabelSchema, user: subjectNameSchema });

/** A user of one issuer. */
export type Account = z.output<typeof accountSchema>;

export const disableRequestSchema = accountSchema.extend({ reason: z.string().max(256).optional() });

export const disabledAccountSchema = z.object({
  ...disableRequestSchema.shape,
  disabledAt: z.string(),
  disabledBy: z.string(),
});

/** Only disabled accounts are stored. They are not resources, so no apply can enable one. */
export type DisabledAccount = z.output<typeof disabledAccountSchema>;

export const credentialRequestSchema = z.strictObject({
  issuer: dnsLabelSchema.default(HUB_ISSUER),
  user: subjectNameSchema,
  cluster: dnsLabelSchema.optional().describe('The only cluster for which it is valid'),
  description: z.string().max(256).optional(),
  ...LIFETIME_FIELDS,
});

/** The default issuer is `fleetgate`, that of bots, and the default lifetime is 30 days. */
export type CredentialRequest = z.input<typeof credentialRequestSchema>;

export const credentialSchema = z.object({
  id: z.string(),
  ...accountSchema.shape,
  ...credentialRequestSchema.pick({ cluster: true, description: true }).shape,
  createdAt: z.string(),
  createdBy: z.string(),
  expiresAt: z.string(),
});

/** The fields of a hub credential that may be shown. A credential acts as its account, with no groups. */
export type Credential = z.output<typeof credentialSchema>;

export const newCredentialSchema = credentialSchema.extend({ token: z.string() });

/** The only response that contains a credential's token. */
export type NewCredential = z.output<typeof newCredentialSchema>;

export const disableResultSchema = z.object({
  account: disabledAccountSchema,
  suspendedGrants: z.array(z.string()).describe("The user's own grants, which count again if the account is enabled"),
  revokedCredentials: z.array(credentialSchema).describe('These are deleted permanently'),
  createdCredentials: z
    .array(credentialSchema)
    .describe('What the user created for others as an admin. These still work'),
  warnings: z.array(z.string()),
});

/** The result of disabling an account. */
export type Disabling = z.output<typeof disableResultSchema>;
