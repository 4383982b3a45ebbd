import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import type { KubeconfigLocation } from '../kubeconfig/search-path.ts';

export interface ClusterRegistrationResult {
  readonly success: boolean;
  /** A message for the user. It never contains a credential. */
  readonly message: string;
}

/** The inputs that the host supplies to a provider for one registration. None of them comes from the plugin. */
export interface ClusterRegistrationRuntime extends KubeconfigLocation {
  /** The executable for each of the provider's tool roles. A provider runs nothing else. */
  readonly tools: Readonly<Record<string, string>>;
  /**
   * The executable and leading arguments with which kubectl starts `fleetgate`. Default: the tool of the `cli` role.
   */
  readonly fleetgateCommand?: readonly string[];
  /** The root directory of a packaged app's resources. */
  readonly resourcesPath?: string;
}

export interface ClusterRegistrationProvider<TOptions = unknown> {
  readonly id: string;
  /** The executable for each tool role, which is searched on PATH when the caller supplies no `tools`. */
  readonly defaultTools?: Readonly<Record<string, string>>;
  /** `options` comes from a plugin, and is untrusted until this method accepts it. */
  validateOptions(options: unknown): options is TOptions;
  /** Returns the reason why `validateOptions` rejects `options`. */
  explainOptions?(options: unknown): string;
  register(options: TOptions, runtime: ClusterRegistrationRuntime): Promise<ClusterRegistrationResult>;
}

export function getToolPath({ tools }: ClusterRegistrationRuntime, role: string): string {
  const toolPath = tools[role];
  if (!toolPath) throw new FleetgateError('Invalid', `no tool is configured for the role "${role}"`);
  return toolPath;
}
