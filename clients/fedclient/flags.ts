import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { parseDuration } from '../../shared/platform/clock/duration.ts';
import { decodeText } from '../../shared/platform/documents/decode-text.ts';
import { getErrorMessage } from '../../shared/platform/errors/fleetgate-error.ts';
import type { FedclientOptions, SecretReference } from './client.ts';
import { FedclientError } from './errors.ts';
import { fileToken, githubActionsToken, kubeToken, staticToken, type TokenSource } from './token-sources.ts';

const FLAG_DEFINITIONS = {
  server: { type: 'string' },
  store: { type: 'string' },
  key: { type: 'string' },
  property: { type: 'string' },
  'secret-version': { type: 'string' },

  output: { type: 'string' },
  mode: { type: 'string' },
  watch: { type: 'boolean' },
  interval: { type: 'string' },

  'token-source': { type: 'string' },
  'token-file': { type: 'string' },
  'token-env': { type: 'string' },
  'token-sa': { type: 'string' },
  'token-ttl': { type: 'string' },
  kubeconfig: { type: 'string' },
  context: { type: 'string' },
  audience: { type: 'string' },

  ca: { type: 'string' },
  cert: { type: 'string' },
  'cert-key': { type: 'string' },
  insecure: { type: 'boolean' },
  timeout: { type: 'string' },
  retries: { type: 'string' },
  'retry-delay': { type: 'string' },

  version: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
} as const;

type FedclientFlags = ReturnType<typeof parseFlags>;

/** The validated flags of one run of the command. */
export interface FetchJob {
  clientOptions: FedclientOptions;
  reference: SecretReference;
  /** When this is absent, the secret goes to standard output. */
  outputFile?: { path: string; mode: number };
  /** This is set only with `--watch`. */
  watchIntervalMs?: number;
}

const DEFAULT_WATCH_INTERVAL_MS = 5 * 60_000;

/** Node's timers overflow after 24.8 days, and then fire immediately. */
const MAX_DURATION_MS = 24 * 86_400_000;

/** The minimum of each duration flag, with its text for error messages. */
const MIN_DURATIONS = {
  interval: { minMs: 1, minText: '1ms' },
  timeout: { minMs: 1, minText: '1ms' },
  'retry-delay': { minMs: 0, minText: '0ms' },
  'token-ttl': { minMs: 10 * 60_000, minText: '10m' },
};

export function parseFlags(args: string[]) {
  const { values, positionals } = parseArgs({ args, options: FLAG_DEFINITIONS, allowPositionals: true });
  // The message does not quote the argument, because an unexpected argument is often a token.
  if (positionals.length > 0) throw new FedclientError('every argument must follow a flag; see --help');
  return values;
}

/** Validates every flag, so that an invalid one fails the command before any request is sent. */
export async function buildJob(flags: FedclientFlags, environment: NodeJS.ProcessEnv): Promise<FetchJob> {
  const server = requireFlag('server', flags.server ?? environment.FLEETGATE_URL);
  const store = requireFlag('store', flags.store);
  const key = requireFlag('key', flags.key);
  const { mode = '600', retries = '0' } = flags;
  if (!/^0?[1-7][0-7]{2}$/.test(mode)) throw createFlagError('mode', 'must be octal permissions, such as 0640');
  if (!/^\d+$/.test(retries)) throw createFlagError('retries', 'must be a non-negative integer');
  if (Boolean(flags.cert) !== Boolean(flags['cert-key'])) {
    throw createFlagError('cert', 'and --cert-key must be used together');
  }
  const outputPath = parseOutputPath(flags.output);
  const intervalMs = parseDurationFlag(flags, 'interval') ?? DEFAULT_WATCH_INTERVAL_MS;
  if (flags.watch && !outputPath) throw createFlagError('watch', 'needs a file as --output');

  return {
    clientOptions: {
      server,
      token: createTokenSource(flags, environment),
      ca: await readCaBundle(flags),
      cert: readPemFile(flags, 'cert'),
      key: readPemFile(flags, 'cert-key'),
      insecure: flags.insecure,
      retries: Number(retries),
      retryDelayMs: parseDurationFlag(flags, 'retry-delay'),
      timeoutMs: parseDurationFlag(flags, 'timeout'),
    },
    reference: { store, key, property: flags.property, version: flags['secret-version'] },
    outputFile: outputPath ? { path: outputPath, mode: Number.parseInt(mode, 8) } : undefined,
    watchIntervalMs: flags.watch ? intervalMs : undefined,
  };
}

function createFlagError(flag: keyof FedclientFlags, message: string): FedclientError {
  return new FedclientError(`--${flag} ${message}`);
}

function requireFlag(flag: keyof FedclientFlags, value: string | undefined): string {
  if (!value) throw createFlagError(flag, 'is required; see --help');
  return value;
}

/** Returns undefined for standard output. */
function parseOutputPath(output: string | undefined): string | undefined {
  // An unset shell variable must not send the secret to the log of a CI job.
  if (output === '') throw createFlagError('output', 'is empty; name a file, or "-" for standard output');
  return output === '-' || output === '/dev/stdout' ? undefined : output;
}

function getTokenSourceName(flags: FedclientFlags): string {
  if (flags['token-source'] !== undefined) return flags['token-source'];
  if (flags['token-sa']) return 'kube';
  if (flags['token-env']) return 'static';
  return 'file';
}

function createTokenSource(flags: FedclientFlags, environment: NodeJS.ProcessEnv): TokenSource {
  const { audience, kubeconfig, context } = flags;
  switch (getTokenSourceName(flags)) {
    case 'file':
      return fileToken(flags['token-file']);
    case 'static': {
      const variableName = flags['token-env'] ?? 'FED_TOKEN';
      if (!/^\w+$/.test(variableName)) throw createFlagError('token-env', "must be a variable's name, not its value");
      return staticToken(environment[variableName] ?? '', `the variable ${variableName}`);
    }
    case 'github':
      return githubActionsToken(audience, environment);
    case 'kube': {
      const serviceAccount = flags['token-sa'];
      if (!serviceAccount) throw createFlagError('token-sa', 'is required for --token-source kube');
      const ttlMs = parseDurationFlag(flags, 'token-ttl');
      const ttlSeconds = ttlMs === undefined ? undefined : Math.round(ttlMs / 1000);
      return kubeToken({ serviceAccount, audience, kubeconfig, context, ttlSeconds });
    }
    default:
      throw createFlagError('token-source', 'must be file, kube, static or github');
  }
}

/** Returns the value of `flag` in milliseconds, or undefined when it is not set. */
function parseDurationFlag(flags: FedclientFlags, flag: keyof typeof MIN_DURATIONS): number | undefined {
  const text = flags[flag];
  if (text === undefined) return undefined;
  const { minMs, minText } = MIN_DURATIONS[flag];
  const durationMs = text === '0' ? 0 : parseDuration(text);
  if (durationMs !== undefined && durationMs >= minMs && durationMs <= MAX_DURATION_MS) return durationMs;
  throw createFlagError(flag, `must be a duration from ${minText} to 24d, such as 30s or 1h30m`);
}

async function readCaBundle(flags: FedclientFlags): Promise<string | undefined> {
  if (!flags.ca) return undefined;
  // The import is dynamic because it loads node:crypto, which a request over http does not need.
  const { toCaBundlePem } = await import('../../shared/platform/outbound/ca-bundle.ts');
  return readPemFile(flags, 'ca', toCaBundlePem);
}

function readPemFile(
  flags: FedclientFlags,
  flag: 'ca' | 'cert' | 'cert-key',
  normalizePem = (text: string) => text,
): string | undefined {
  const path = flags[flag];
  if (!path) return undefined;
  try {
    return normalizePem(decodeText(readFileSync(path)));
  } catch (error) {
    throw createFlagError(flag, `cannot be used: ${getErrorMessage(error)}`);
  }
}
