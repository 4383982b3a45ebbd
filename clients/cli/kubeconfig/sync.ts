import type { Clock } from '../../../shared/platform/clock/clock.ts';
import { getErrorMessage, hasCode } from '../../../shared/platform/errors/fleetgate-error.ts';
import { type KubeconfigSyncResult, syncKubeconfig } from '../../desktop/sync/sync.ts';
import { connectHub } from '../../login/hub-connection.ts';
import { printProgress } from '../output/output.ts';

const DEFAULT_WATCH_INTERVAL_MS = 30_000;

/**
 * The command line that starts this CLI. It uses absolute paths, because desktop apps and MCP clients start kubectl
 * and its plugins without the shell's PATH.
 */
export const CLI_COMMAND = [process.execPath, ...process.argv.slice(1, 2)];

interface SyncFlags {
  kubeconfig?: string;
  selector?: string;
  dryRun?: boolean;
  watch?: boolean;
  /** The time between syncs, in milliseconds. */
  interval?: number;
  prefix?: string;
  command?: string;
}

export async function runKubeconfigSync(flags: SyncFlags, clock: Clock): Promise<void> {
  const { kubeconfig, selector, dryRun, watch, interval = DEFAULT_WATCH_INTERVAL_MS, prefix } = flags;
  const command = flags.command ? [flags.command] : CLI_COMMAND;
  const hub = await connectHub();
  const syncOnce = () => syncKubeconfig(hub, { kubeconfig, dryRun, prefix, labelSelector: selector, command });
  if (watch) return runWatchLoop(syncOnce, interval, clock);

  const result = await syncOnce();
  if (dryRun) {
    const { formatKubeconfigDiff } = await import('./diff.ts');
    process.stdout.write(formatKubeconfigDiff(result));
  }
  printSyncResult(result);
}

/**
 * Calls `syncOnce` every `intervalMs`. After the first attempt it prints only a change to the file, a new error or a
 * recovery. A failed attempt leaves the file unchanged, and the next iteration retries it.
 */
async function runWatchLoop(
  syncOnce: () => Promise<KubeconfigSyncResult>,
  intervalMs: number,
  clock: Clock,
): Promise<never> {
  let isFirstAttempt = true;
  let lastErrorMessage: string | undefined;
  for (;;) {
    try {
      const result = await syncOnce();
      const hasFileChanged = result.text !== result.before.text;
      if (isFirstAttempt || lastErrorMessage !== undefined || hasFileChanged) printSyncResult(result);
      lastErrorMessage = undefined;
    } catch (error) {
      // On the first attempt, these codes mean that the flags or the file are wrong, which a retry cannot fix.
      if (isFirstAttempt && (hasCode(error, 'Invalid') || hasCode(error, 'Conflict'))) throw error;
      const errorMessage = getErrorMessage(error);
      if (errorMessage !== lastErrorMessage) printProgress(`Cannot sync, and will keep trying: ${errorMessage}`);
      lastErrorMessage = errorMessage;
    }
    isFirstAttempt = false;
    await clock.sleep(intervalMs);
  }
}

function printSyncResult({ summary, notes }: KubeconfigSyncResult): void {
  console.log(summary);
  for (const note of notes) printProgress(note);
}
