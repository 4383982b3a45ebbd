#!/usr/bin/env node
import packageJson from '../../package.json' with { type: 'json' };
import { getErrorMessage } from '../../shared/platform/errors/fleetgate-error.ts';
import { createFedclient } from './client.ts';
import { getExitCode } from './errors.ts';
import { buildJob, type FetchJob, parseFlags } from './flags.ts';
import { USAGE } from './usage.ts';

function logMessage(message: string): void {
  process.stderr.write(`fedclient: ${message}\n`);
}

function writeStdout(output: string | Buffer): Promise<void> {
  return new Promise((resolve, reject) => {
    // A failed write also emits `error`, which would crash the process if it had no listener.
    process.stdout.on('error', reject);
    process.stdout.write(output, (error) => (error ? reject(error) : resolve()));
  });
}

/** Returns a signal that aborts when the process receives SIGINT or SIGTERM. */
function createShutdownSignal(): AbortSignal {
  const controller = new AbortController();
  for (const signalName of ['SIGINT', 'SIGTERM']) process.on(signalName, () => controller.abort());
  return controller.signal;
}

/** The imports are dynamic so that a run initializes only the modules that its flags need. */
async function runJob({ clientOptions, reference, outputFile, watchIntervalMs }: FetchJob): Promise<void> {
  const client = createFedclient({
    ...clientOptions,
    onRetry: (error) => logMessage(`${error.message}; trying again`),
  });
  if (!outputFile) return writeStdout(await client.fetchSecret(reference));

  const { path, mode } = outputFile;
  const { writeSecretFile } = await import('./output.ts');
  if (!watchIntervalMs) {
    await writeSecretFile(path, await client.fetchSecret(reference), mode);
    return;
  }

  const signal = createShutdownSignal();
  const { watchSecret } = await import('./watch.ts');
  await watchSecret(client, reference, {
    intervalMs: watchIntervalMs,
    signal,
    async onValue(value) {
      const hasChanged = await writeSecretFile(path, value, mode);
      if (hasChanged) logMessage(`wrote ${path}`);
    },
    onError: (error) => logMessage(`${getErrorMessage(error)}; ${path} is unchanged`),
  });
}

async function main(): Promise<void> {
  const flags = parseFlags(process.argv.slice(2));
  if (flags.help) return writeStdout(USAGE);
  if (flags.version) return writeStdout(`${packageJson.version}\n`);
  return runJob(await buildJob(flags, process.env));
}

main().catch((error) => {
  logMessage(getErrorMessage(error));
  process.exitCode = getExitCode(error);
});
