// The CLI imports only types from this file, so that it does not load zod at start.
import * as z from 'zod';
import { pageMetadataSchema } from '../resources/results.ts';
import { EXCLUSION_CAUSES } from './exclusion-causes.ts';

export const findingSchema = z.object({
  level: z.enum(['ok', 'warning', 'problem']),
  message: z.string().describe('It names no resource, so that equal findings can be merged'),
  advice: z.string().optional().describe('How to fix it'),
  names: z.array(z.string()).optional().describe('The resources that it applies to'),
});

/** One line of a diagnosis. */
export type Finding = z.output<typeof findingSchema>;

export const exclusionRequestSchema = z.strictObject({
  person: z
    .union([
      z.literal('self'),
      z.strictObject({ issuer: z.string(), username: z.string().min(1), groups: z.array(z.string().min(1)) }),
    ])
    .optional()
    .describe("Whose reviews to explain. Default: anyone's"),
  clusterName: z.string().optional(),
  continue: z.string().optional(),
});

const exclusionReasonSchema = findingSchema.extend({ cause: z.enum(EXCLUSION_CAUSES) });

export type ExclusionReason = z.output<typeof exclusionReasonSchema>;

export const exclusionReasonPageSchema = z.object({
  items: z.array(exclusionReasonSchema),
  examined: z
    .int()
    .optional()
    .describe('The number of examined clusters. Like their names, it is only for admins and auditors'),
  metadata: pageMetadataSchema,
});

export type ExclusionReasonPage = z.output<typeof exclusionReasonPageSchema>;
