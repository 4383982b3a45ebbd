import { existsSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { buildKubeconfig, readText, writeKubeconfigFile } from '../clients/desktop/kubeconfigs.ts';
import { createStubProgram } from '../clients/desktop/stub-program.ts';
import { CLI_PATH, runFleetgate } from '../lab/hub.ts';
import { startProcess } from '../lab/processes.ts';
import { findFreePort } from '../lab/servers.ts';
import { createTempDirectory } from '../lab/temp-files.ts';
import { startPushedFleet } from './pushed-fleet.ts';

const readContextNames = (path) => parse(readFileSync(path, 'utf8')).contexts.map(({ name }) => name);

describe('fleetgate kubeconfig', () => {
  let fleet;
  beforeAll(async () => {
    fleet = await startPushedFleet();
  });
  afterAll(() => fleet?.stop());

  function runKubeconfigCommand(path, args, { token = fleet.tokens.alice, env = {} } = {}) {
    return fleet.hub.runCli(['kubeconfig', ...args], { token, env: { KUBECONFIG: path, ...env } });
  }

  it('sync follows a selector, writes no token, and remove undoes it', async () => {
    const path = writeKubeconfigFile(buildKubeconfig('dev'));
    const { stdout } = await runKubeconfigCommand(path, ['sync']);
    expect(stdout).toBe(`${path} has 2 contexts from ${fleet.hub.url} (2 added, 0 updated, 0 removed).\n`);
    expect(readText(path)).not.toContain(fleet.tokens.alice);
    await runKubeconfigCommand(path, ['sync', '-l', 'env=prod']);
    expect(readContextNames(path)).toEqual(['dev', 'fleetgate-prod']);
    await runKubeconfigCommand(path, ['remove']);
    expect(JSON.parse(readText(path))).toEqual(JSON.parse(buildKubeconfig('dev')));
  });

  it('sync --dry-run prints a diff without secrets, and writes nothing', async () => {
    const path = writeKubeconfigFile(buildKubeconfig('dev'));
    await runKubeconfigCommand(path, ['sync', '-l', 'env=staging']);
    const before = readText(path);
    const { stdout } = await runKubeconfigCommand(path, ['sync', '-l', 'env=prod', '--dry-run']);
    expect(stdout).toContain('\n+  server: https://prod.example.com\n');
    expect(stdout).toContain('\n-name: fleetgate-staging\n');
    expect(stdout).not.toContain('dev-token');
    expect(readText(path)).toBe(before);
  });

  it('sync prunes nothing when the hub is unreachable or returns 401', async () => {
    const path = writeKubeconfigFile();
    await runKubeconfigCommand(path, ['sync']);
    const before = readText(path);
    const unreachable = await runKubeconfigCommand(path, ['sync'], {
      env: { FLEETGATE_URL: `http://127.0.0.1:${await findFreePort()}` },
    });
    const unauthorized = await runKubeconfigCommand(path, ['sync'], { token: 'expired' });
    expect([unreachable.code, unauthorized.code, readText(path)]).toEqual([1, 1, before]);
    expect(unreachable.stderr).toContain('cannot reach');
    expect(unauthorized.stderr).toContain('fleetgate login');
  });

  it('sync --watch follows changes, and continues after a failure', async () => {
    // The test deletes the Issuer and adds a cluster, so it does not use the shared fleet.
    const ownFleet = await startPushedFleet();
    onTestFinished(() => ownFleet.stop());
    const path = writeKubeconfigFile();
    const env = {
      HOME: createTempDirectory(),
      KUBECONFIG: path,
      FLEETGATE_URL: ownFleet.hub.url,
      FLEETGATE_TOKEN: ownFleet.tokens.carol,
    };
    const watcher = startProcess(process.execPath, [CLI_PATH, 'kubeconfig', 'sync', '--watch', '--interval=1s'], {
      env,
    });
    onTestFinished(() => watcher.stop());
    await expect.poll(() => readContextNames(path)).toEqual(['no-clusters.fleetgate']);

    await ownFleet.hub.admin.delete('issuers', 'corp');
    await expect.poll(watcher.getOutput).toContain('Cannot sync, and will keep trying');
    await ownFleet.hub.admin.apply([ownFleet.issuer]);
    await ownFleet.addCluster('later', 'carol');
    await expect.poll(() => readContextNames(path)).toEqual(['fleetgate-later']);
  });

  it('register fleetgate writes what sync would', async () => {
    const path = writeKubeconfigFile();
    expect(await runKubeconfigCommand(path, ['register', 'fleetgate', '--label-selector', 'env=prod'])).toMatchObject({
      code: 0,
    });
    expect((await runKubeconfigCommand(path, ['sync', '-l', 'env=prod'])).stdout).toContain(
      '(0 added, 0 updated, 0 removed)',
    );
  });
});

describe('fleetgate kubeconfig register', () => {
  const azureArgs = ['azure', '--subscription-id', '11111111-2222-3333-4444-555555555555', '--resource-group', 'rg'];

  it("takes a provider's options as flags, and its tools from PATH", async () => {
    const az = createStubProgram('az', { kubeconfig: buildKubeconfig('prod') });
    const kubelogin = createStubProgram('kubelogin', {}, dirname(az.path));
    const path = writeKubeconfigFile();
    const flags = ['--cluster-name', 'prod', '--is-azure-rbac-enabled', '--alias', 'shop', '--kubeconfig', path];
    const { stdout } = await runFleetgate(['kubeconfig', 'register', ...azureArgs, ...flags], {
      env: { PATH: dirname(az.path) },
    });
    expect([stdout, kubelogin.getCalls().length]).toEqual([`Context "shop" is in ${path}.\n`, 1]);
  });

  it.each([
    [azureArgs, "required option '--cluster-name <value>'"],
    [[...azureArgs, '--cluster-name=--admin'], 'invalid options for azure: --cluster-name must be'],
    [['minikube'], "unknown command 'minikube'"],
  ])('rejects %j', async (args, message) => {
    const result = await runFleetgate(['kubeconfig', 'register', ...args]);
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  });

  it('removes the temporary credentials when it is interrupted', async () => {
    const kind = createStubProgram('kind', { kubeconfig: buildKubeconfig('dev'), hangs: true });
    const env = { PATH: dirname(kind.path), KUBECONFIG: writeKubeconfigFile() };
    const registerProcess = startProcess(process.execPath, [CLI_PATH, 'kubeconfig', 'register', 'kind'], { env });
    await expect.poll(kind.getCalls).toHaveLength(1);
    await registerProcess.stop('SIGINT');
    expect(existsSync(dirname(kind.getCalls()[0].kubeconfig))).toBe(false);
  });
});
