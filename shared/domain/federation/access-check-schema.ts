import * as z from 'zod';
import { dnsNameSchema } from '../resources/fields.ts';
import { parseServiceAccount } from './workload.ts';

export const secretAccessQuerySchema = z
  .strictObject({
    issuer: dnsNameSchema.describe('The name of a trusted issuer'),
    serviceAccount: z.string().refine(parseServiceAccount, 'must be namespace/name').optional(),
    claims: z.record(z.string(), z.unknown()).optional().describe("A token's claims, such as sub and repository"),
    store: dnsNameSchema,
    key: z.string(),
  })
  .refine(({ serviceAccount, claims }) => serviceAccount || claims, 'needs serviceAccount or claims');

export type SecretAccessQuery = z.output<typeof secretAccessQuerySchema>;

const allowingRuleSchema = z.object({
  policy: z.string().describe('The name of the FederationAuthorization'),
  rule: z.int().describe("The rule's index in spec.allow"),
  pattern: z.string().describe('The pattern that matches the key'),
});

/** The rule that allows a read. */
export type AllowingRule = z.output<typeof allowingRuleSchema>;

export const secretAccessResultSchema = z.discriminatedUnion('allowed', [
  z.object({ allowed: z.literal(true), ...allowingRuleSchema.shape, requireClientCertificate: z.boolean() }),
  z.object({ allowed: z.literal(false), reason: z.string(), message: z.string() }),
]);

export type SecretAccessResult = z.output<typeof secretAccessResultSchema>;
