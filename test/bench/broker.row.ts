import assert from 'node:assert';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import pMap from 'p-map';
import { buildClusterSecretStore } from '../functions/broker/manifests.ts';
import { serveHub } from '../lab/hub.ts';
import { runProcess } from '../lab/processes.ts';
import { findOnPath } from '../lab/programs.ts';
import { sendRequestExpectingOk } from '../lab/request.ts';
import { createTempDirectory } from '../lab/temp-files.ts';
import { startVault } from '../lab/vault.ts';
import { createDirectoryBackend, createVaultBackend } from '../shared/domain/secret-stores/backends.ts';
import { generateFederation } from './broker-fleet.ts';
import { runLoad } from './harness/load.ts';
import type { BenchRow } from './harness/row.ts';
import { measureSeconds } from './harness/timing.ts';

const CALLER_COUNT = 1000;
const PASSWORD = 'correct horse battery staple';

/** `cores` is a CPU list in the syntax of taskset. */
async function setCpuAffinity(pid: number, cores: string): Promise<void> {
  const { code, stderr } = await runProcess('taskset', ['-apc', cores, String(pid)]);
  assert.equal(code, 0, stderr);
}

/** Enables Vault's audit log, and a JWT login as the role `eso` for the tokens that `publicKey` verifies. */
async function enableVaultJwtLogin(vault, publicKey): Promise<void> {
  await vault.callVault('sys/audit/file', {
    body: { type: 'file', options: { file_path: join(createTempDirectory(), 'audit') } },
  });
  await vault.callVault('sys/auth/jwt', { body: { type: 'jwt' } });
  await vault.callVault('auth/jwt/config', { body: { jwt_validation_pubkeys: [publicKey] } });
  const role = {
    role_type: 'jwt',
    user_claim: 'sub',
    bound_audiences: ['secureguard-federation'],
    token_policies: ['read-v2'],
  };
  await vault.callVault('auth/jwt/role/eso', { body: role });
}

export default {
  title: 'Broker',
  requiredToolsets: ['vault'],
  async run({ seed, clusters, seconds, reportResult, logProgress, deferCleanup }) {
    const issuers = Math.ceil(clusters / 10);
    const fleet = generateFederation({ seed, issuers }, ['files', 'vault']);
    const directoryBackend = createDirectoryBackend();
    const [vault, hub] = await Promise.all([startVault(), serveHub(['--secrets-dir', directoryBackend.root])]);
    deferCleanup(() => Promise.all([hub.stop(), vault.stop()]));
    const vaultBackend = await createVaultBackend(vault, 'v2');
    for (const key of fleet.keys) {
      for (const store of [directoryBackend, vaultBackend]) {
        await store.put(key, JSON.stringify({ username: key, password: PASSWORD }));
      }
    }

    logProgress(`applying ${issuers} issuers and ${fleet.manifests.length - 1} policies`);
    await hub.admin.apply([
      buildClusterSecretStore('files', directoryBackend.provider),
      buildClusterSecretStore('vault', vaultBackend.provider),
      ...fleet.manifests,
    ]);
    await hub.admin.setStoreCredential('login', 'token', vaultBackend.credentials.token);
    const callers = Array.from({ length: CALLER_COUNT }, fleet.buildCaller);

    const runBrokerLoad = (store: string, workloads = callers, durationSeconds = seconds) =>
      runLoad({
        url: hub.url,
        requests: workloads.map(({ key, token }) => ({
          path: `/secretstore/${store}/secrets/${key}`,
          headers: { 'x-workload-token': token },
          body: { remoteRef: { key, property: 'password', version: '' } },
        })),
        seconds: durationSeconds,
        expectedStatus: 200,
        assertBody: (body) => assert.deepEqual(JSON.parse(body), { value: PASSWORD }),
      });
    const buildVaultRead = ({ key }) => ({
      path: `/v1/${vaultBackend.provider.vault.path}/data/${key}`,
      token: vaultBackend.credentials.token,
    });
    const runVaultLoad = (requests) =>
      runLoad({
        url: vault.url,
        requests,
        seconds,
        expectedStatus: 200,
        assertBody(body) {
          const { auth, data } = JSON.parse(body);
          assert(auth?.client_token || data.data.password === PASSWORD);
        },
      });

    // This simulates the end of an outage: every cluster's ESO refreshes at once, and the broker's cache is empty.
    const refreshSecret = async ({ key, token }) => {
      const options = { headers: { 'x-workload-token': token }, body: { remoteRef: { key, property: 'password' } } };
      assert.deepEqual(await sendRequestExpectingOk(`${hub.url}/secretstore/vault/secrets/${key}`, options), {
        value: PASSWORD,
      });
    };
    const burstSeconds = await measureSeconds(() => pMap(callers, refreshSecret, { concurrency: 256 }));
    reportResult({
      label: `A burst of ${CALLER_COUNT} refreshes from Vault, empty cache`,
      value: burstSeconds,
      unit: 's',
    });

    logProgress('warming up');
    let warmUpResponseCount = 0;
    while (warmUpResponseCount < 5 * CALLER_COUNT) {
      const { responseCount } = await runBrokerLoad('files', callers, 3);
      warmUpResponseCount += responseCount;
    }
    await runBrokerLoad('vault', callers, 2);

    // Vault gets core 0. The load generator inherits the affinity of this process, so it shares the broker's cores.
    const coreCount = availableParallelism();
    const isPinned = coreCount > 1 && findOnPath('taskset') !== undefined;
    async function assignCores(vaultCores: string, brokerCores: string): Promise<void> {
      await Promise.all([
        setCpuAffinity(vault.pid, vaultCores),
        setCpuAffinity(hub.process.child.pid, brokerCores),
        setCpuAffinity(process.pid, brokerCores),
      ]);
    }
    const allCores = `0-${coreCount - 1}`;
    if (isPinned) await assignCores('0', `1-${coreCount - 1}`);
    const directLoad = await runVaultLoad(callers.map(buildVaultRead));
    const brokeredLoad = await runBrokerLoad('vault');
    if (isPinned) await assignCores(allCores, allCores);
    reportResult({
      label: 'Broker in front of Vault',
      value: brokeredLoad.perSecond,
      unit: 'reads/s',
      baseline: { name: `Vault read directly${isPinned ? ', on a core of its own' : ''}`, value: directLoad.perSecond },
      target: { atLeast: 0.6 },
    });

    const warmLoad = await runBrokerLoad('files');
    // This run is short, and has more tokens than it can send.
    const renewedCallers = Array.from({ length: Math.ceil(warmLoad.perSecond * 3) }, (_, index) =>
      callers[index % CALLER_COUNT].renewToken(),
    );
    const uniqueTokenLoad = await runBrokerLoad('files', renewedCallers, 2);
    assert(uniqueTokenLoad.responseCount <= renewedCallers.length, 'some tokens were used twice');

    await enableVaultJwtLogin(vault, fleet.publicKey);
    const buildVaultLogin = ({ token }) => ({ path: '/v1/auth/jwt/login', body: { role: 'eso', jwt: token } });
    const loginAndReadLoad = await runVaultLoad(
      callers.flatMap((caller) => [buildVaultLogin(caller), buildVaultRead(caller)]),
    );
    const baseline = { name: "Vault's JWT login and KV read, in pairs", value: loginAndReadLoad.perSecond / 2 };
    reportResult({
      label: 'Broker, directory store',
      value: warmLoad.perSecond,
      unit: 'reads/s',
      baseline,
      target: { atLeast: 2 },
    });
    reportResult({
      label: 'Broker, tokens that never repeat',
      value: uniqueTokenLoad.perSecond,
      unit: 'reads/s',
      baseline,
    });
  },
} satisfies BenchRow;
