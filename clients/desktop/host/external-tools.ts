import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { resolveContainedPath } from './contained-path.ts';
import type { ProductManifest, ProviderGrant } from './product-manifest.ts';

/**
 * Returns the absolute path of the executable for each tool role of `grant`. Every call verifies the digests, because
 * the files can change while the app runs.
 */
export async function resolveTools(
  manifest: ProductManifest,
  grant: ProviderGrant,
  resourcesPath: string,
): Promise<Record<string, string>> {
  const pathByRole: Record<string, string> = {};
  for (const [role, toolId] of Object.entries(grant.tools)) {
    pathByRole[role] = await resolveTool(manifest, toolId, resourcesPath);
  }
  return pathByRole;
}

async function resolveTool(manifest: ProductManifest, toolId: string, resourcesPath: string): Promise<string> {
  const createToolError = (reason: string) => new FleetgateError('Forbidden', `external tool "${toolId}" ${reason}`);
  const platforms = manifest['external-tools'].find((tool) => tool.id === toolId)?.platforms;
  const file = platforms?.[process.platform as keyof typeof platforms];
  if (!file) throw createToolError(`is not packaged for ${process.platform}`);
  const path = await resolveContainedPath(resourcesPath, file.path);
  if (!path) throw createToolError("is missing from the app's resources");
  const digest = await hashFile(path);
  if (digest !== file.sha256) throw createToolError('does not match its SHA-256 digest; reinstall the app');
  return path;
}

async function hashFile(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest('hex');
}
