import * as z from 'zod';
import { caBundleSchema, outboundUrlSchema } from '../resources/fields.ts';

export const bootstrapSchema = z.object({
  manifest: z.string().describe('YAML, for kubectl apply'),
  tokensCommand: z
    .string()
    .optional()
    .describe('A POSIX shell command that prints the tokens JSON. Absent when the hub holds no token for the cluster'),
});

/** The manifest and the command that an admin runs in a cluster to connect it to the hub. */
export type Bootstrap = z.output<typeof bootstrapSchema>;

const tokenSchema = z
  .string()
  .trim()
  .regex(/^[!-~]{1,16384}$/, 'must be a token, with no spaces')
  .optional();

export const clusterTokensSchema = z.strictObject({
  server: z.string().trim().pipe(outboundUrlSchema).optional(),
  ca: z.union([z.literal(''), caBundleSchema]).optional(),
  scannerToken: tokenSchema,
  proxyToken: tokenSchema,
  reconcilerToken: tokenSchema,
});

/** The JSON that a bootstrap's `tokensCommand` prints. */
export type ClusterTokens = z.output<typeof clusterTokensSchema>;
