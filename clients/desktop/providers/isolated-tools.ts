import { rmSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import spawn, { type SubprocessError } from 'nano-spawn';
import { onExit } from 'signal-exit';
import { FleetgateError, getErrorMessage } from '../../../shared/platform/errors/fleetgate-error.ts';
import type { Kubeconfig } from '../kubeconfig/kubeconfig.ts';
import { enforcePrivateDirectoryPermissions } from '../kubeconfig/private-permissions.ts';
import { readKubeconfig } from '../kubeconfig/search-path.ts';
import { type ClusterRegistrationRuntime, getToolPath } from './provider.ts';
import { redactCredentials } from './redact.ts';

const TOOL_TIMEOUT_SECONDS = 180;
const MAX_STDERR_LENGTH = 2000;
const REMOVE_OPTIONS = { recursive: true, force: true, maxRetries: 3 };

export interface IsolatedTools {
  /** A kubeconfig path in a private directory. It is the tools' KUBECONFIG, so they never read the user's own. */
  readonly kubeconfig: string;
  /** Runs the executable of `role`, and returns the resulting content of the isolated kubeconfig. */
  run(role: string, args: readonly string[]): Promise<Kubeconfig>;
}

/**
 * The private directory is removed when `action` resolves or rejects, or when a signal terminates the process first.
 */
export async function withIsolatedTools<T>(
  runtime: ClusterRegistrationRuntime,
  action: (tools: IsolatedTools) => Promise<T>,
): Promise<T> {
  const directory = await mkdtemp(join(tmpdir(), 'fleetgate-'));
  const kubeconfig = join(directory, 'kubeconfig');
  const abortController = new AbortController();
  const removeExitHandler = onExit(() => {
    abortController.abort();
    rmSync(directory, REMOVE_OPTIONS);
  });
  const timer = setTimeout(() => abortController.abort(), TOOL_TIMEOUT_SECONDS * 1000);

  async function runTool(role: string, args: readonly string[]): Promise<Kubeconfig> {
    const toolPath = getToolPath(runtime, role);
    const env = { ...runtime.env, KUBECONFIG: kubeconfig };
    try {
      await spawn(toolPath, args, {
        env,
        signal: abortController.signal,
        killSignal: 'SIGKILL',
        stdin: 'ignore',
        windowsHide: true,
      });
    } catch (error) {
      const reason = describeFailure(error as SubprocessError, env);
      throw new FleetgateError('UpstreamFailed', `${basename(toolPath)} ${reason}`);
    }
    return readKubeconfig(kubeconfig);
  }

  try {
    await enforcePrivateDirectoryPermissions(directory);
    return await action({ kubeconfig, run: runTool });
  } finally {
    clearTimeout(timer);
    await rm(directory, REMOVE_OPTIONS).finally(removeExitHandler);
  }
}

/** The description omits standard output, because a tool prints credentials there. */
function describeFailure(error: SubprocessError, env: ClusterRegistrationRuntime['env']): string {
  if (error.isCanceled) return `did not finish within ${TOOL_TIMEOUT_SECONDS} s`;
  if ((error.cause as NodeJS.ErrnoException | undefined)?.code === 'ENOENT') return 'is not installed, or not on PATH';
  if (error.cause) return `did not start: ${getErrorMessage(error.cause)}`;
  const exitStatus = error.signalName ? `was terminated by ${error.signalName}` : `exited with code ${error.exitCode}`;
  const stderr = redactCredentials(error.stderr, env).trim().slice(-MAX_STDERR_LENGTH);
  return stderr ? `${exitStatus}: ${stderr}` : exitStatus;
}
