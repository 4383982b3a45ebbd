import { execFile } from 'node:child_process';
import { chmod } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';

const SYSTEM_TOOL_TIMEOUT_MS = 30_000;

/** Restricts the file at `path` to the current user. */
export function enforcePrivateFilePermissions(path: string, platform = process.platform): Promise<void> {
  return platform === 'win32' ? restrictAcl(path, 'F') : chmod(path, 0o600);
}

/** Restricts the directory at `path` to the current user. On Windows, files created in it inherit the restriction. */
export function enforcePrivateDirectoryPermissions(path: string, platform = process.platform): Promise<void> {
  return platform === 'win32' ? restrictAcl(path, '(OI)(CI)F') : chmod(path, 0o700);
}

/**
 * On Windows a POSIX mode does not set an ACL. The ACL identifies the user by SID, because account names are localized
 * and can be ambiguous.
 */
async function restrictAcl(path: string, rights: string): Promise<void> {
  const userCsv = await runSystemTool('whoami.exe', ['/user', '/fo', 'csv', '/nh']);
  const sid = /"(S-1-[\d-]+)"\s*$/.exec(userCsv)?.[1];
  if (!sid) throw new FleetgateError('Internal', `cannot make ${path} private: whoami printed no SID for this user`);
  // The reset removes explicit entries for other accounts, which disabling inheritance would leave in place.
  await runSystemTool('icacls.exe', [resolve(path), '/reset']);
  await runSystemTool('icacls.exe', [resolve(path), '/inheritance:r', '/grant:r', `*${sid}:${rights}`]);
}

/** It uses the absolute path, because Windows searches the working directory first, and Git puts a `whoami` on PATH. */
async function runSystemTool(fileName: string, args: string[]): Promise<string> {
  const toolPath = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', fileName);
  const { stdout } = await promisify(execFile)(toolPath, args, { windowsHide: true, timeout: SYSTEM_TOOL_TIMEOUT_MS });
  return stdout;
}
