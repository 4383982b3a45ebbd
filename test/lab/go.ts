import { join } from 'node:path';
import { type RunOptions, runProcess } from './processes.ts';
import { getProgramPath, LAB_DIRECTORY } from './programs.ts';

/** Runs a Go program that needs only the standard library. */
export function runGo(file: string, options: RunOptions = {}) {
  const env = { GOCACHE: join(LAB_DIRECTORY, 'go-cache'), GOPROXY: 'off', GOTOOLCHAIN: 'local', CGO_ENABLED: '0' };
  return runProcess(getProgramPath('go'), ['run', file], {
    timeoutMs: 300_000,
    ...options,
    env: { ...env, ...options.env },
  });
}
