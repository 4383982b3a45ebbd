import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { basename } from 'node:path';
import { waitUntil } from './wait-until.ts';

const MAX_OUTPUT_LENGTH = 200_000;

interface ProcessOptions {
  /** These variables are added to this process's environment. `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  cwd?: string;
}

/**
 * Exit handlers do not run when a test worker is killed, but its pipes always close. A watchdog shell therefore waits
 * for a pipe from this process to close, and then kills the child.
 */
function spawnWithWatchdog(command: string, args: string[], options: ProcessOptions & SpawnOptions): ChildProcess {
  const child = spawn(command, args, { ...options, env: { ...process.env, ...options.env } });
  if (child.pid === undefined) return child;
  const watchdog = spawn('/bin/sh', ['-c', `read _; kill -9 ${child.pid}`], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  watchdog.unref();
  (watchdog.stdin as Socket).unref();
  child.once('exit', () => watchdog.kill());
  return child;
}

/** Starts a long-running program, which is killed when this process ends. */
export function startProcess(command: string, args: string[], options: ProcessOptions = {}) {
  const child = spawnWithWatchdog(command, args, options);
  let output = '';
  let isRunning = true;
  const appendOutput = (text: unknown) => {
    output = (output + text).slice(-MAX_OUTPUT_LENGTH);
  };
  child.stdout?.on('data', appendOutput);
  child.stderr?.on('data', appendOutput);
  child.on('error', appendOutput);
  const exited = new Promise<number | null>((resolve) => {
    child.once('exit', resolve).once('error', () => resolve(null));
  }).finally(() => {
    isRunning = false;
  });

  return {
    child,
    exited,
    /** Returns the latest standard output and error, interleaved. */
    getOutput: () => output,

    /** Polls `probe` until it stops throwing. Fails at once, with the program's output, if the program exits. */
    async waitUntilReady<T>(probe: () => T | Promise<T>, timeoutMs = 120_000): Promise<T> {
      try {
        const result = await waitUntil(() => (isRunning ? probe() : undefined), { timeoutMs });
        if (!isRunning) throw new Error(`${basename(command)} exited`);
        return result as T;
      } catch (cause) {
        child.kill('SIGKILL');
        throw new Error(`${basename(command)} did not become ready:\n${output.slice(-4000)}`, { cause });
      }
    },

    async stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
      child.kill(signal);
      await exited;
    },
  };
}

export type LabProcess = ReturnType<typeof startProcess>;

export interface RunOptions extends ProcessOptions {
  input?: string | Uint8Array;
  timeoutMs?: number;
}

/** Runs a program to completion without blocking servers in this process. A non-zero exit is a result, not an error. */
export async function runProcess(
  command: string,
  args: string[],
  { input, timeoutMs = 120_000, ...processOptions }: RunOptions = {},
) {
  const child = spawnWithWatchdog(command, args, { ...processOptions, timeout: timeoutMs, killSignal: 'SIGKILL' });
  const stdoutChunks: Buffer[] = [];
  const stderrChunks: Buffer[] = [];
  child.stdout?.on('data', (chunk) => stdoutChunks.push(chunk));
  child.stderr?.on('data', (chunk) => stderrChunks.push(chunk));
  // A program may exit without reading its input.
  child.stdin?.on('error', () => {}).end(input);
  const [code] = (await once(child, 'close')) as [number | null];
  const bytes = Buffer.concat(stdoutChunks);
  return { code, bytes, stdout: bytes.toString(), stderr: Buffer.concat(stderrChunks).toString() };
}
