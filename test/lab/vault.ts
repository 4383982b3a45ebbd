import { randomUUID } from 'node:crypto';
import { startProcess } from './processes.ts';
import { getProgramPath } from './programs.ts';
import { type RequestOptions, sendRequestExpectingOk } from './request.ts';
import { findFreePort } from './servers.ts';
import { createTempDirectory } from './temp-files.ts';

/** Starts an unsealed Vault in development mode, with KV version 2 at `secret/`. */
export async function startVault() {
  const address = `127.0.0.1:${await findFreePort()}`;
  const url = `http://${address}`;
  const token = randomUUID();
  const flags = ['server', '-dev', '-dev-no-store-token', `-dev-listen-address=${address}`, '-log-level=error'];
  const vault = startProcess(getProgramPath('vault'), flags, {
    env: { HOME: createTempDirectory('vault'), VAULT_DEV_ROOT_TOKEN_ID: token },
  });

  /** Calls a path under /v1/ with the root token. */
  const callVault = (path: string, options?: RequestOptions) =>
    sendRequestExpectingOk(`${url}/v1/${path}`, { token, ...options });

  const unsealKey = await vault.waitUntilReady(async () => {
    await callVault('secret/config');
    return (/Unseal Key: (\S+)/.exec(vault.getOutput()) as RegExpExecArray)[1];
  });

  return {
    url,
    token,
    pid: vault.child.pid as number,
    callVault,
    seal: () => callVault('sys/seal', { method: 'PUT' }),
    unseal: () => callVault('sys/unseal', { method: 'PUT', body: { key: unsealKey } }),
    stop: () => vault.stop(),
  };
}
