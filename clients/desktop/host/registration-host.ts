/**
 * The main-process side of cluster registration.
 *
 * Plugins share the renderer's globals, so the frame that sent a message does not identify the plugin that sent it.
 * Instead the host reads the plugins from disk, attests each against the product manifest, and sends the page's loader
 * their code, with a random capability for each trusted plugin. It does that once for each page load, before any plugin
 * runs, so no plugin can repeat the request. A registration requires the capability, must come from the same page, and
 * must name a provider that was granted to that capability.
 */
import { randomBytes } from 'node:crypto';
import { FleetgateError, getErrorMessage } from '../../../shared/platform/errors/fleetgate-error.ts';
import type { KubeconfigLocation } from '../kubeconfig/search-path.ts';
import type { ClusterRegistrationProvider, ClusterRegistrationResult } from '../providers/provider.ts';
import { clusterRegistrationProviders, registerCluster } from '../providers/register-cluster.ts';
import { resolveTools } from './external-tools.ts';
import { channels, type LoadedPlugin } from './ipc-protocol.ts';
import { attestPlugin, type PluginLocation, readPlugins } from './plugin-inventory.ts';
import { type PluginPolicy, type ProviderGrant, parseProductManifest } from './product-manifest.ts';

export interface RegistrationHostOptions extends KubeconfigLocation {
  /** The parsed JSON of the product manifest. */
  readonly manifest: unknown;
  /** The directory that the paths in `external-tools` are relative to. */
  readonly resourcesPath: string;
  /** The directory of plugin bundles for each plugin location. */
  readonly pluginDirectories: Partial<Record<PluginLocation, string>>;
  /** The URL of the app's own page. Its query and fragment are ignored. */
  readonly appUrl: string;
  /** Default: `production`. */
  readonly environment?: PluginPolicy['environment'];
  /** The product's own providers. A grant in the manifest selects one by setting `type` to its id. */
  readonly providers?: readonly ClusterRegistrationProvider[];
}

/** The members of Electron's `WebContents` that the host uses. */
interface WebContentsLike {
  readonly mainFrame: unknown;
  once(event: 'did-navigate', listener: () => void): unknown;
}

/** The members of Electron's `IpcMainInvokeEvent` that the host uses. */
interface InvokeEventLike {
  readonly sender: WebContentsLike;
  readonly senderFrame: { readonly url: string } | null;
}

/** The members of Electron's `IpcMain` that the host uses. */
interface IpcMainLike {
  handle(channel: string, listener: (event: InvokeEventLike, ...args: unknown[]) => unknown): void;
}

type GrantsByCapability = Map<unknown, ProviderGrant[]>;

/** Serves plugins and registrations on `ipcMain`. It throws `Invalid` when `options.manifest` is invalid. */
export function handleClusterRegistration(ipcMain: IpcMainLike, options: RegistrationHostOptions): void {
  const { resourcesPath, kubeconfig, env, environment = 'production' } = options;
  const providers = [...clusterRegistrationProviders, ...(options.providers ?? [])];
  const providersById = new Map(providers.map((provider) => [provider.id, provider]));
  const manifest = parseProductManifest(options.manifest, [...providersById.keys()]);
  const appPageUrl = toPageUrl(options.appUrl);
  const grantsByPage = new WeakMap<WebContentsLike, GrantsByCapability>();

  function isFromAppPage({ sender, senderFrame }: InvokeEventLike): boolean {
    if (!senderFrame || senderFrame !== sender.mainFrame) return false;
    return URL.canParse(senderFrame.url) && toPageUrl(senderFrame.url) === appPageUrl;
  }

  async function handleLoadPlugins(event: InvokeEventLike): Promise<LoadedPlugin[]> {
    if (!isFromAppPage(event) || grantsByPage.has(event.sender)) {
      throw new FleetgateError('Forbidden', "only the app's own page may load the plugins, once each time it loads");
    }
    const grantsByCapability: GrantsByCapability = new Map();
    grantsByPage.set(event.sender, grantsByCapability);
    event.sender.once('did-navigate', () => grantsByPage.delete(event.sender));

    const plugins = await readAllPlugins(options.pluginDirectories);
    return plugins.map((plugin) => {
      const { bundleName, source } = plugin;
      const grants = attestPlugin(manifest, environment, plugin);
      if (grants.length === 0) return { bundleName, source };
      const capability = randomBytes(32).toString('hex');
      grantsByCapability.set(capability, grants);
      return { bundleName, source, capability };
    });
  }

  async function handleRegisterCluster(
    event: InvokeEventLike,
    capability: unknown,
    grantId: unknown,
    providerOptions: unknown,
  ): Promise<ClusterRegistrationResult> {
    const grants = isFromAppPage(event) ? grantsByPage.get(event.sender)?.get(capability) : undefined;
    const grant = grants?.find(({ id }) => id === grantId);
    const provider = grant && providersById.get(grant.type);
    if (!grant || !provider) return { success: false, message: 'this plugin may not use that provider' };
    try {
      const tools = await resolveTools(manifest, grant, resourcesPath);
      return await registerCluster(provider, providerOptions, { tools, resourcesPath, kubeconfig, env });
    } catch (error) {
      return { success: false, message: getErrorMessage(error) };
    }
  }

  ipcMain.handle(channels.loadPlugins, handleLoadPlugins);
  ipcMain.handle(channels.registerCluster, handleRegisterCluster);
}

async function readAllPlugins(directoryByLocation: RegistrationHostOptions['pluginDirectories']) {
  const pluginLists = Object.entries(directoryByLocation).map(([location, directory]) =>
    directory ? readPlugins(location as PluginLocation, directory) : [],
  );
  return (await Promise.all(pluginLists)).flat();
}

/** Normalizes `url`, and removes its query and fragment. */
function toPageUrl(url: string): string {
  return new URL(url).href.replace(/[?#].*/, '');
}
