import { isAbsolute } from 'node:path';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import {
  type EntryKind,
  isMapping,
  type Kubeconfig,
  mapEntryKinds,
  type YamlMapping,
} from '../kubeconfig/kubeconfig.ts';
import { updateKubeconfig } from '../kubeconfig/update.ts';
import type { ClusterRegistrationResult, ClusterRegistrationRuntime } from './provider.ts';

/** One context with its cluster and user. Any other entry that a tool or a Secret supplied is discarded. */
export interface RetrievedCluster extends Record<EntryKind, YamlMapping> {
  readonly names: Record<EntryKind, string>;
}

/** Returns the current context of a kubeconfig, or its first context when `current-context` is not set. */
export function currentCluster({ entries, currentContext }: Kubeconfig): RetrievedCluster {
  const contextName = currentContext || ([...entries.context.keys()][0] ?? '');
  const context = entries.context.get(contextName);
  const names = { context: contextName, cluster: String(context?.cluster), user: String(context?.user) };
  const cluster = entries.cluster.get(names.cluster);
  const user = entries.user.get(names.user);
  if (!context || !cluster?.server || !user) {
    throw new FleetgateError('UpstreamFailed', 'the retrieved kubeconfig has no context with a server and a user');
  }
  return { names, context, cluster, user };
}

/** Returns `retrieved` with `toolPath` as its credential plugin, because a packaged plugin is usually not on PATH. */
export function setCredentialPlugin(
  retrieved: RetrievedCluster,
  toolPath = '',
  execSettings: YamlMapping = {},
): RetrievedCluster {
  const { exec } = retrieved.user;
  if (!isMapping(exec) || !isAbsolute(toolPath)) return retrieved;
  return { ...retrieved, user: { ...retrieved.user, exec: { ...exec, ...execSettings, command: toolPath } } };
}

/**
 * `owner` must identify exactly this cluster, because a later registration with the same `owner` replaces its entries.
 */
export async function saveCluster(
  retrieved: RetrievedCluster,
  { owner, alias }: { owner: string; alias?: string },
  runtime: ClusterRegistrationRuntime,
): Promise<ClusterRegistrationResult> {
  const names = mapEntryKinds((kind) => alias ?? retrieved.names[kind]);
  const fieldsByKind = { ...retrieved, context: { ...retrieved.context, cluster: names.cluster, user: names.user } };
  const entries = mapEntryKinds((kind) => new Map([[names[kind], fieldsByKind[kind]]]));
  const { before } = await updateKubeconfig(owner, () => ({ entries }), runtime);
  return { success: true, message: `Context ${JSON.stringify(names.context)} is in ${before.source}.` };
}
