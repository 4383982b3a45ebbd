/**
 * The IPC contract between the main process and the renderer. The renderer bundles this file, so it imports nothing.
 */

export const channels = {
  loadPlugins: 'fleetgate:load-plugins',
  registerCluster: 'fleetgate:register-cluster',
} as const;

export interface LoadedPlugin {
  readonly bundleName: string;
  readonly source: string;
  /** This is set only for a plugin that the host has attested. */
  readonly capability?: string;
}
