import { formatCommandLine } from '../../../shared/platform/shell/command-line.ts';
import { CopyableText } from '../ui/copyable-text.tsx';

/**
 * The commands that connect a cluster in push mode. The console cannot do that itself: the hub verifies the pusher's
 * token with the cluster's signing keys, and reading those keys requires a kubeconfig.
 */
export function PushSteps({ clusterName }: { clusterName: string }) {
  const addCommand = formatCommandLine(['fleetgate', 'cluster', 'add', clusterName, '--mode', 'push']);
  const pushCommand = formatCommandLine(['fleetgate', 'cluster', 'push', clusterName]);
  return (
    <div class="stack compact">
      <h3>Install the CronJob that sends its RBAC</h3>
      <CopyableText description="the add command" text={addCommand} />
      <h3>Or send one snapshot yourself</h3>
      <CopyableText description="the push command" text={pushCommand} />
    </div>
  );
}
