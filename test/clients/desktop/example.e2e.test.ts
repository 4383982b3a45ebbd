import { createHash } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, it, onTestFinished, vi } from 'vitest';
import { REPOSITORY_ROOT } from '../../lab/programs.ts';
import { createTempDirectory } from '../../lab/temp-files.ts';
import { buildKubeconfig, readText, writeKubeconfigFile } from './kubeconfigs.ts';
import { createStubProgram } from './stub-program.ts';

function createFakeElectron(appDirectory) {
  const handlers = new Map();
  const sender = Object.assign(new EventEmitter(), { mainFrame: { url: '' } });
  return {
    app: { getAppPath: () => appDirectory, getPath: () => createTempDirectory(), whenReady: async () => {} },
    BrowserWindow: class {
      loadURL = (url) => Object.assign(sender.mainFrame, { url });
    },
    ipcMain: { handle: (channel, handler) => handlers.set(channel, handler) },
    ipcRenderer: {
      invoke: (channel, ...args) => handlers.get(channel)({ sender, senderFrame: sender.mainFrame }, ...args),
    },
    contextBridge: { exposeInMainWorld: vi.stubGlobal },
  };
}

it('the example app registers a cluster, with the built package', async () => {
  const exampleDirectory = join(REPOSITORY_ROOT, 'examples/desktop');
  const appDirectory = createTempDirectory('app');
  cpSync(exampleDirectory, appDirectory, { recursive: true });
  const kind = createStubProgram('tools/kind', { kubeconfig: buildKubeconfig('kind-dev') }, appDirectory);
  const digest = createHash('sha256').update(readFileSync(kind.path)).digest('hex');
  writeFileSync(
    join(appDirectory, 'product.json'),
    readText(join(appDirectory, 'product.json')).replaceAll('0'.repeat(64), digest),
  );

  const kubeconfig = writeKubeconfigFile();
  const document = { body: {} };
  vi.stubEnv('KUBECONFIG', kubeconfig).stubGlobal('document', document);
  onTestFinished(() => void vi.unstubAllEnvs().unstubAllGlobals());
  const modules = {
    electron: createFakeElectron(appDirectory),
    'fleetgate/desktop': await import('fleetgate/desktop'),
  };
  const requireModule = (name) => modules[name] ?? createRequire(import.meta.url)(name);
  const pageBuildOptions = { bundle: true, external: ['electron'] };
  for (const [script, buildOptions] of Object.entries({
    'main.js': {},
    'preload.js': pageBuildOptions,
    'page.js': pageBuildOptions,
  })) {
    const { outputFiles } = await build({
      entryPoints: [join(exampleDirectory, script)],
      write: false,
      format: 'cjs',
      ...buildOptions,
    });
    await new Function('require', outputFiles[0].text)(requireModule);
  }
  await expect.poll(() => document.body.textContent).toBe(`Context "kind-dev" is in ${kubeconfig}.`);
});
