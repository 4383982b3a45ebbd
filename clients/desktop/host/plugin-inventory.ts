import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { decodeText } from '../../../shared/platform/documents/decode-text.ts';
import { getErrorMessage } from '../../../shared/platform/errors/fleetgate-error.ts';
import { resolveContainedPath } from './contained-path.ts';
import type { PluginPolicy, ProductManifest, ProviderGrant } from './product-manifest.ts';

export type PluginLocation = PluginPolicy['pluginLocation'];

type PluginSelector = PluginPolicy['plugins'][number];

/** A plugin as the main process read it from disk. None of these fields comes from the renderer. */
interface InstalledPlugin {
  readonly location: PluginLocation;
  readonly bundleName: string;
  readonly packageName?: string;
  readonly artifactHubPackage?: string;
  readonly sha256: string;
  readonly source: string;
}

/**
 * Reads each `<bundle>/main.js` and `<bundle>/package.json` in `directory`. It skips an invalid plugin with a warning.
 */
export async function readPlugins(location: PluginLocation, directory: string): Promise<InstalledPlugin[]> {
  const bundleNames = await listBundleNames(directory);
  const plugins = await Promise.all(
    bundleNames.map((bundleName) =>
      readPlugin(location, directory, bundleName).catch((error) => {
        process.emitWarning(`skipped the plugin in ${join(directory, bundleName)}: ${getErrorMessage(error)}`);
        return undefined;
      }),
    ),
  );
  return plugins.filter((plugin) => plugin !== undefined);
}

/** Returns the providers that `manifest` grants to `plugin`, matching both its identity and its location. */
export function attestPlugin(
  manifest: ProductManifest,
  environment: PluginPolicy['environment'],
  plugin: InstalledPlugin,
): ProviderGrant[] {
  return manifest.runCommands
    .filter((policy) => policy.environment === environment && policy.pluginLocation === plugin.location)
    .filter((policy) => policy.plugins.some((selector) => isPluginSelected(selector, plugin)))
    .flatMap((policy) => policy.clusterRegistrationProviders);
}

function isPluginSelected(selector: PluginSelector, plugin: InstalledPlugin): boolean {
  return (
    selector.bundleName === plugin.bundleName &&
    selector.packageName === plugin.packageName &&
    (!selector.artifactHubPackage || selector.artifactHubPackage === plugin.artifactHubPackage) &&
    (!selector.sha256 || selector.sha256 === plugin.sha256)
  );
}

async function listBundleNames(directory: string): Promise<string[]> {
  const entries = await readdir(directory, { withFileTypes: true }).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return [];
    throw error;
  });
  return entries
    .filter((entry) => !entry.isFile())
    .map((entry) => entry.name)
    .sort();
}

async function readPlugin(location: PluginLocation, directory: string, bundleName: string): Promise<InstalledPlugin> {
  async function readBundleFile(fileName: string): Promise<Buffer> {
    const path = await resolveContainedPath(directory, join(bundleName, fileName));
    if (!path) throw new Error(`${fileName} is missing, or is a symbolic link that points outside ${directory}`);
    return readFile(path);
  }

  const code = await readBundleFile('main.js');
  const { name, artifacthub } = JSON.parse(decodeText(await readBundleFile('package.json')));
  return {
    location,
    bundleName,
    packageName: name,
    artifactHubPackage: artifacthub && `${artifacthub.repoName}/${artifacthub.name}`,
    sha256: createHash('sha256').update(code).digest('hex'),
    source: decodeText(code),
  };
}
