import { startProcess } from './processes.ts';
import { getProgramPath } from './programs.ts';
import { sendRequestExpectingOk } from './request.ts';
import { findFreePort } from './servers.ts';
import { createTempDirectory } from './temp-files.ts';

async function startEtcd() {
  const url = `http://127.0.0.1:${await findFreePort()}`;
  const peerUrl = `http://127.0.0.1:${await findFreePort()}`;
  const etcd = startProcess(getProgramPath('etcd'), [
    `--data-dir=${createTempDirectory('etcd')}`,
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    `--listen-peer-urls=${peerUrl}`,
    `--initial-advertise-peer-urls=${peerUrl}`,
    `--initial-cluster=default=${peerUrl}`,
    '--unsafe-no-fsync',
  ]);
  await etcd.waitUntilReady(() => sendRequestExpectingOk(`${url}/health`));
  return { url, stop: etcd.stop };
}

let sharedEtcd: ReturnType<typeof startEtcd> | undefined;
let referenceCount = 0;

/** One etcd serves every cluster of this process. It stops when the last cluster calls `release`. */
export async function acquireEtcd() {
  referenceCount++;
  sharedEtcd ??= startEtcd();
  const etcd = await sharedEtcd;
  return {
    url: etcd.url,
    async release(): Promise<void> {
      if (--referenceCount > 0) return;
      sharedEtcd = undefined;
      await etcd.stop();
    },
  };
}
