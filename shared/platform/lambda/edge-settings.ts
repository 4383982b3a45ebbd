import type { Settings } from './settings.ts';

/** Lambda@Edge has no environment variables, so the settings are a custom origin header, which no viewer can set. */
export const EDGE_SETTINGS_HEADER = 'x-fleetgate-edge';

export interface EdgeSettings extends Pick<Settings, 'table' | 'url' | 'proxyUrl'> {
  /** The regions that have the table or a replica of it. The first is the home region. */
  regions: [string, ...string[]];
}
