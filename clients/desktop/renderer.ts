/**
 * The renderer side of cluster registration. It uses no Node module, so it can be bundled for a page or a preload
 * script.
 */
import { channels, type LoadedPlugin } from './host/ipc-protocol.ts';
import type { ClusterRegistrationResult } from './providers/provider.ts';

export { channels, type LoadedPlugin };

/** The type of the `registerCluster` variable in a trusted plugin. In any other plugin that variable is `undefined`. */
export type RegisterCluster = (provider: string, options: unknown) => Promise<ClusterRegistrationResult>;

/**
 * This is safe to expose to the page: `loadPlugins` succeeds once for each page load, and `registerCluster` requires a
 * capability.
 */
export interface RegistrationBridge {
  loadPlugins(): Promise<LoadedPlugin[]>;
  registerCluster(capability: string, provider: string, options: unknown): Promise<ClusterRegistrationResult>;
}

/** The preload script calls this, and passes the result to `contextBridge.exposeInMainWorld`. */
export function createRegistrationBridge(ipcRenderer: {
  invoke<T>(channel: string, ...args: unknown[]): Promise<T>;
}): RegistrationBridge {
  return {
    loadPlugins: () => ipcRenderer.invoke(channels.loadPlugins),
    registerCluster: (capability, provider, options) =>
      ipcRenderer.invoke(channels.registerCluster, capability, provider, options),
  };
}

/** Runs every plugin. The page must call this before it runs any other code that the product does not trust. */
export async function runPlugins(
  { loadPlugins, registerCluster }: RegistrationBridge,
  onError: (bundleName: string, error: unknown) => void = console.error,
): Promise<void> {
  /** Returns a function that runs the plugin, and that passes any error, including a syntax error, to `onError`. */
  function compilePlugin({ bundleName, source, capability }: LoadedPlugin): () => void {
    try {
      // Without strict mode, a function that a trusted plugin calls could read the plugin's arguments through `caller`.
      const plugin = new Function('registerCluster', capability ? `'use strict';${source}` : source);
      const registerWithCapability: RegisterCluster | undefined = capability
        ? (provider, options) => registerCluster(capability, provider, options)
        : undefined;
      return () => {
        try {
          plugin(registerWithCapability);
        } catch (error) {
          onError(bundleName, error);
        }
      };
    } catch (error) {
      return () => onError(bundleName, error);
    }
  }

  // Every capability is captured in a closure before the first plugin can replace `Function` or a prototype's method.
  const compiledPlugins = (await loadPlugins()).map(compilePlugin);
  for (const runPlugin of compiledPlugins) runPlugin();
}
