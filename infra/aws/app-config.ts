import { existsSync, readFileSync } from 'node:fs';
import type { App } from 'aws-cdk-lib';
import * as z from 'zod';
import { decodeText } from '../../shared/platform/documents/decode-text.ts';
import { parseDocuments } from '../../shared/platform/documents/parse-documents.ts';
import { formatFieldError, validateSchema } from '../../shared/platform/validation/validate.ts';
import type { FleetgateProps } from './props.ts';

const CONTEXT_KEY = 'fleetgate';
const DEFAULT_FILE = 'fleetgate.yaml';

const stackSchema = z.strictObject({
  name: z.string().optional(),
  region: z.string().optional(),
  account: z
    .string('must be in quotes, since a number would lose its leading zeros')
    .regex(/^\d{12}$/, 'must be twelve digits')
    .optional(),
});

/** The construct validates every field except `stack`. */
const configSchema = z.looseObject({ stack: stackSchema.optional() }, 'must be one map with issuer and admins');

interface AppConfig {
  stack?: z.output<typeof stackSchema>;
  props?: FleetgateProps;
}

/**
 * Reads the context key `fleetgate`, which holds the configuration as an object, as JSON text or as a file path.
 * Without that key, reads fleetgate.yaml if it exists.
 */
export function readAppConfig(app: App): AppConfig {
  const input: unknown = app.node.tryGetContext(CONTEXT_KEY) ?? (existsSync(DEFAULT_FILE) ? DEFAULT_FILE : undefined);
  if (input === undefined) return {};
  const filePath = isFilePath(input) ? input : undefined;
  const source = filePath ?? `the context key ${CONTEXT_KEY}`;
  const content = filePath ? decodeText(readFileSync(filePath)) : input;
  const documents = typeof content === 'string' ? parseDocuments(content, source).filter(Boolean) : [content];

  // The schema rejects an array, so any number of documents other than one is reported as an error.
  const result = validateSchema(configSchema, documents.length === 1 ? documents[0] : documents);
  if ('errors' in result) throw new Error(`${source}: ${result.errors.map(formatFieldError).join('; ')}`);
  const { stack, ...props } = result.value;
  return { stack, props: props as unknown as FleetgateProps };
}

function isFilePath(input: unknown): input is string {
  return typeof input === 'string' && !input.trimStart().startsWith('{');
}
