import type { Client } from '../../api/index.ts';
import type { Kubeconfig } from '../kubeconfig/kubeconfig.ts';
import { hasCustomFields } from '../kubeconfig/ownership.ts';
import { type KubeconfigUpdate, type KubeconfigUpdateOptions, updateKubeconfig } from '../kubeconfig/update.ts';
import {
  buildHubEntries,
  buildPlaceholderEntries,
  type HubEntries,
  isPlaceholderRequired,
  PLACEHOLDER_PREFIX,
} from './hub-entries.ts';
import { fetchReachableClusters } from './reachable-clusters.ts';

interface KubeconfigSyncOptions extends KubeconfigUpdateOptions {
  /** The executable, and any leading arguments, with which kubectl starts `fleetgate`. */
  readonly command: readonly string[];
  readonly labelSelector?: string;
  /** The prefix of the entries' names. Default: `fleetgate-`. */
  readonly prefix?: string;
}

export interface KubeconfigSyncResult extends KubeconfigUpdate {
  /** One line that reports how many contexts the file has from the hub, and how many changed. */
  readonly summary: string;
  /** Messages for the user, such as a required action. */
  readonly notes: string[];
}

const MAX_LISTED_NAMES = 5;

/** Makes the kubeconfig's entries for `hub` match the clusters that the user can reach. */
export async function syncKubeconfig(
  hub: Pick<Client, 'url' | 'review'>,
  options: KubeconfigSyncOptions,
): Promise<KubeconfigSyncResult> {
  const { command, labelSelector, prefix, dryRun = false } = options;
  const { issuer, clusters } = await fetchReachableClusters(hub, labelSelector);
  const settings = { hubUrl: hub.url, issuer, command };
  const hubEntries = buildHubEntries(clusters, settings, prefix);
  const contextCount = hubEntries.entries.context.size;

  function getDesiredEntries(files: readonly Kubeconfig[]) {
    if (contextCount === 0 && isPlaceholderRequired(files, hub.url)) return buildPlaceholderEntries(settings, prefix);
    return hubEntries;
  }
  const update = await updateKubeconfig(hub.url, getDesiredEntries, options);

  const verb = dryRun ? 'would have' : 'has';
  const contextsText = `${contextCount} ${contextCount === 1 ? 'context' : 'contexts'} from ${hub.url}`;
  const summary = `${update.before.source} ${verb} ${contextsText} (${formatChangeCounts(update, hubEntries)}).`;
  return { ...update, summary, notes: buildNotes(update, hubEntries, dryRun) };
}

function formatChangeCounts({ before, changes }: KubeconfigUpdate, hubEntries: HubEntries): string {
  const { cluster: clusterChanges, context: contextChanges, user: userChanges } = changes.entries;
  let addedCount = 0;
  let updatedCount = 0;
  for (const [name, { cluster, user }] of hubEntries.entries.context) {
    const hasChanged = contextChanges.has(name) || clusterChanges.has(String(cluster)) || userChanges.has(String(user));
    if (!before.entries.context.has(name)) addedCount += 1;
    else if (hasChanged) updatedCount += 1;
  }
  const removedContexts = [...contextChanges].filter(
    ([name, fields]) => !fields && !name.startsWith(PLACEHOLDER_PREFIX),
  );
  return `${addedCount} added, ${updatedCount} updated, ${removedContexts.length} removed`;
}

function buildNotes({ before, changes }: KubeconfigUpdate, hubEntries: HubEntries, dryRun: boolean): string[] {
  const notes: string[] = [];
  if (changes.currentContext) {
    notes.push(`The current context ${dryRun ? 'would be' : 'is now'} ${changes.currentContext}.`);
  }
  const unusableUsers = hubEntries.usersWithoutCredential.filter(
    (name) => !hasCustomFields(before.entries.user.get(name) ?? {}),
  );
  if (unusableUsers.length > 0) {
    notes.push(
      `No credential for ${formatNames(unusableUsers)}: the hub has no usable login. Add your own with ` +
        '`kubectl config set-credentials NAME`; sync keeps it.',
    );
  }
  if (hubEntries.clustersWithoutEndpoint.length > 0) {
    const clusterNames = formatNames(hubEntries.clustersWithoutEndpoint);
    notes.push(`No context for ${clusterNames}: ask an admin to set the Cluster's server or endpoint.`);
  }
  return notes;
}

function formatNames(names: readonly string[]): string {
  const listedNames = names.slice(0, MAX_LISTED_NAMES).join(', ');
  const omittedCount = names.length - MAX_LISTED_NAMES;
  return omittedCount > 0 ? `${listedNames} and ${omittedCount} more` : listedNames;
}
