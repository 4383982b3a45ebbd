import { win32 } from 'node:path';
import * as z from 'zod';
import { FleetgateError, getErrorMessage } from '../../../shared/platform/errors/fleetgate-error.ts';
import { type FieldError, parseSchema } from '../../../shared/platform/validation/validate.ts';
import { plainNameSchema } from '../providers/options.ts';

const sha256Schema = z.string().regex(/^[0-9a-f]{64}$/, 'must be a SHA-256 digest, as 64 lowercase hex digits');

const toolFileSchema = z.strictObject({
  path: z.string().min(1).refine(isContainedPath, 'must stay inside the resources'),
  sha256: sha256Schema,
});

const externalToolSchema = z.strictObject({
  id: plainNameSchema,
  platforms: z.partialRecord(z.enum(['linux', 'darwin', 'win32']), toolFileSchema),
});

const providerGrantSchema = z.strictObject({
  id: plainNameSchema,
  type: plainNameSchema,
  tools: z.record(z.string(), plainNameSchema).default({}),
});

const pluginSelectorSchema = z.strictObject({
  bundleName: z.string().min(1),
  packageName: z.string().min(1),
  artifactHubPackage: z.string().min(1).optional(),
  sha256: sha256Schema.optional(),
});

const pluginPolicySchema = z.strictObject({
  environment: z.enum(['production', 'development']),
  pluginLocation: z.enum(['shipped', 'user', 'development']),
  plugins: z.array(pluginSelectorSchema),
  commands: z.array(z.object({ tool: z.string(), args: z.array(z.string()).optional() })).default([]),
  clusterRegistrationProviders: z.array(providerGrantSchema).default([]),
});

/** A product's manifest also has other top-level keys, which are ignored. */
const productManifestSchema = z.object({
  'external-tools': z.array(externalToolSchema).default([]),
  runCommands: z.array(pluginPolicySchema).default([]),
});

export type ProductManifest = z.output<typeof productManifestSchema>;
export type PluginPolicy = z.output<typeof pluginPolicySchema>;
export type ProviderGrant = z.output<typeof providerGrantSchema>;

/** Throws `Invalid` with the field's path, so that an invalid manifest fails when the app starts, not at first use. */
export function parseProductManifest(input: unknown, providerTypes: readonly string[]): ProductManifest {
  const schema = productManifestSchema.superRefine((manifest, context) => {
    for (const { path, message } of validateManifest(manifest, providerTypes)) {
      context.addIssue({ code: 'custom', path, message });
    }
  });
  try {
    return parseSchema(schema, input);
  } catch (cause) {
    throw new FleetgateError('Invalid', `product manifest: ${getErrorMessage(cause)}`, { cause });
  }
}

/** The Windows rules recognize the absolute paths of every platform. */
function isContainedPath(path: string): boolean {
  return !win32.isAbsolute(path) && !path.split(/[\\/]/).includes('..');
}

/** Yields the errors that involve more than one field. */
function* validateManifest(manifest: ProductManifest, providerTypes: readonly string[]): Generator<FieldError> {
  const toolIds = manifest['external-tools'].map(({ id }) => id);
  for (const [index, id] of toolIds.entries()) {
    if (toolIds.indexOf(id) < index) yield { path: ['external-tools', index, 'id'], message: 'is declared twice' };
  }
  for (const [index, policy] of manifest.runCommands.entries()) {
    for (const { path, message } of validateGrants(policy, toolIds, providerTypes)) {
      yield { path: ['runCommands', index, 'clusterRegistrationProviders', ...path], message };
    }
  }
}

/** The paths of the errors are relative to `policy.clusterRegistrationProviders`. */
function* validateGrants(
  policy: PluginPolicy,
  toolIds: readonly string[],
  providerTypes: readonly string[],
): Generator<FieldError> {
  const grants = policy.clusterRegistrationProviders;
  const isTrustedLocation = policy.pluginLocation === 'shipped' || policy.pluginLocation === policy.environment;
  if (grants.length > 0 && !isTrustedLocation) {
    yield { path: [], message: 'are for shipped plugins only, and for development plugins in development' };
  }
  for (const [index, { id, type, tools }] of grants.entries()) {
    if (grants.findIndex((grant) => grant.id === id) < index)
      yield { path: [index, 'id'], message: 'is granted twice' };
    if (!providerTypes.includes(type)) {
      yield { path: [index, 'type'], message: `must be one of ${providerTypes.join(', ')}` };
    }
    for (const [role, toolId] of Object.entries(tools)) {
      if (!toolIds.includes(toolId)) yield { path: [index, 'tools', role], message: 'is not in external-tools' };
    }
  }
}
