/** Reads and writes the files in `~/.fleetgate/login`: the current hub, and one file for each session. */
import { createHash } from 'node:crypto';
import { chmod, mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { FleetgateError } from '../../shared/platform/errors/fleetgate-error.ts';
import type { LoginSession, SessionKey } from './session.ts';

const SESSION_FILE_PATTERN = /^\w+-\w+\.json$/;

/** The hub that commands use when no flag or environment variable selects another. */
interface SavedHub {
  url: string;
  /** The CA bundle in PEM format. */
  ca?: string;
}

export function normalizeHubUrl(url: string): string {
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return new URL(url).href.replace(/\/+$/, '');
  throw new FleetgateError('Invalid', `the hub's address must be a URL such as https://hub.example.com, not ${url}`);
}

export function readSavedHub(): Promise<SavedHub | undefined> {
  return readJsonFile(getSavedHubPath());
}

export function saveHub(hub: SavedHub): Promise<void> {
  return writeJsonFile(getSavedHubPath(), hub);
}

export function deleteSavedHub(): Promise<void> {
  return rm(getSavedHubPath(), { force: true });
}

export function readSession(key: SessionKey): Promise<LoginSession | undefined> {
  return readJsonFile(getSessionPath(key));
}

export function saveSession(session: LoginSession): Promise<void> {
  return writeJsonFile(getSessionPath(session), session);
}

/**
 * Runs `operation` while no other process can change the session.
 * The lock is needed because providers revoke a refresh token that is used twice.
 */
export function runWithSessionLock<T>(key: SessionKey, operation: () => Promise<T>): Promise<T> {
  return runWithFileLock(getSessionPath(key), operation);
}

/** Deletes the sessions of `hubUrl` and its clusters, or by default all sessions. Returns those that were readable. */
export async function deleteSessions(hubUrl?: string): Promise<LoginSession[]> {
  const fileNames = (await readdir(getLoginDirectory()).catch(ignoreMissingFile)) ?? [];
  const paths = fileNames
    .filter((fileName) => SESSION_FILE_PATTERN.test(fileName))
    .filter((fileName) => !hubUrl || fileName.startsWith(getHubFilePrefix(hubUrl)))
    .map((fileName) => join(getLoginDirectory(), fileName));
  const sessions = await Promise.all(paths.map(deleteSessionFile));
  return sessions.filter((session) => session !== undefined);
}

function deleteSessionFile(path: string): Promise<LoginSession | undefined> {
  return runWithFileLock(path, async () => {
    const session = await readJsonFile<LoginSession>(path).catch(() => undefined);
    await rm(path, { force: true });
    return session ?? undefined;
  });
}

function getLoginDirectory(): string {
  return join(homedir(), '.fleetgate', 'login');
}

function getSavedHubPath(): string {
  return join(getLoginDirectory(), 'hub.json');
}

/** Each session has its own file, so that refreshing one session never rewrites another. */
function getSessionPath({ hub, cluster }: SessionKey): string {
  const clientSuffix = cluster
    ? computeShortHash([cluster.issuer, cluster.clientID, [...new Set(cluster.scopes)].sort()])
    : 'hub';
  return join(getLoginDirectory(), `${getHubFilePrefix(hub)}${clientSuffix}.json`);
}

function getHubFilePrefix(hubUrl: string): string {
  return `${computeShortHash(normalizeHubUrl(hubUrl))}-`;
}

function computeShortHash(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 16);
}

function ignoreMissingFile(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

async function readJsonFile<T>(path: string): Promise<T | undefined> {
  const text = await readFile(path, 'utf8').catch(ignoreMissingFile);
  if (text === undefined) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    // The SyntaxError is dropped, because its message would quote the tokens in the file.
    throw new FleetgateError('Invalid', `${path} is damaged; delete it and run fleetgate login`);
  }
}

async function writeJsonFile(path: string, value: unknown): Promise<void> {
  const { replaceFile } = await import('../../shared/platform/files/replace-file.ts');
  await createPrivateDirectory(dirname(path));
  await replaceFile(path, `${JSON.stringify(value, null, 2)}\n`);
}

async function createPrivateDirectory(directory: string): Promise<void> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  await chmod(directory, 0o700);
}

async function runWithFileLock<T>(path: string, operation: () => Promise<T>): Promise<T> {
  const { default: lockfile } = await import('proper-lockfile');
  await createPrivateDirectory(dirname(path));
  const releaseLock = await lockfile.lock(path, {
    realpath: false,
    stale: 20_000,
    // The retries last for minutes, because the lock's owner may be waiting for a sign-in in a browser.
    retries: { retries: 4000, minTimeout: 20, maxTimeout: 100, randomize: true },
    // After the machine resumes from sleep the lock appears compromised, but newly issued tokens must still be saved.
    onCompromised: () => {},
  });
  return operation().finally(() => releaseLock().catch(() => {}));
}
