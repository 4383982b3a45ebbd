import { createHash } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { appendFileSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { handleClusterRegistration } from '../../../clients/desktop/index.ts';
import { createRegistrationBridge, runPlugins } from '../../../clients/desktop/renderer.ts';
import { createTempDirectory } from '../../lab/temp-files.ts';
import { buildKubeconfig, readText, writeKubeconfigFile } from './kubeconfigs.ts';
import { createStubProgram } from './stub-program.ts';

const APP_URL = 'file:///opt/app/index.html';
const DENIAL = { success: false, message: 'this plugin may not use that provider' };
const TRUSTED_PLUGIN = { bundleName: 'local', packageName: '@example/local' };
const hashSha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

function startApp({ policy = {}, toolPath = 'kind', environment } = {}) {
  const resourcesPath = createTempDirectory('app');
  const kind = createStubProgram('kind', { kubeconfig: buildKubeconfig('kind-dev') }, resourcesPath);
  const kubeconfig = writeKubeconfigFile();
  const pluginDirectories = { user: createTempDirectory('user'), shipped: join(resourcesPath, 'plugins') };
  const file = { path: toolPath, sha256: hashSha256(readFileSync(kind.path)) };
  const grants = [{ id: 'local', type: 'kind', tools: { cli: 'kind' } }];
  const manifest = {
    'external-tools': [{ id: 'kind', platforms: { [process.platform]: file } }],
    runCommands: [
      {
        environment: 'production',
        pluginLocation: 'shipped',
        plugins: [TRUSTED_PLUGIN],
        clusterRegistrationProviders: grants,
        ...policy,
      },
    ],
  };
  const handlers = new Map();
  const ipcMain = { handle: (channel, handler) => handlers.set(channel, handler) };
  handleClusterRegistration(ipcMain, {
    manifest,
    resourcesPath,
    pluginDirectories,
    appUrl: APP_URL,
    kubeconfig,
    environment,
  });

  function installPlugin({ location = 'shipped', source = '', ...identity } = {}) {
    const { bundleName, packageName, artifacthub } = { ...TRUSTED_PLUGIN, ...identity };
    const bundleDirectory = join(pluginDirectories[location], bundleName);
    mkdirSync(bundleDirectory, { recursive: true });
    writeFileSync(join(bundleDirectory, 'package.json'), JSON.stringify({ name: packageName, artifacthub }));
    writeFileSync(join(bundleDirectory, 'main.js'), source);
    return bundleDirectory;
  }

  function openWindow() {
    const sender = Object.assign(new EventEmitter(), { mainFrame: { url: `${APP_URL}#/home` } });
    const createFrameBridge = (senderFrame) =>
      createRegistrationBridge({
        invoke: async (channel, ...args) => handlers.get(channel)({ sender, senderFrame }, ...structuredClone(args)),
      });
    return { sender, createFrameBridge, bridge: createFrameBridge(sender.mainFrame) };
  }
  return { kind, kubeconfig, pluginDirectories, installPlugin, openWindow };
}

async function startAppWithCapability() {
  const app = startApp();
  app.installPlugin();
  const window = app.openWindow();
  const [{ capability }] = await window.bridge.loadPlugins();
  return { ...app, ...window, capability };
}

afterEach(() => vi.unstubAllGlobals());

describe('runPlugins and loadPlugins', () => {
  it('a trusted plugin registers a cluster, and an earlier plugin cannot observe its capability', async () => {
    const app = startApp();
    const observed = {};
    vi.stubGlobal('observed', observed);
    app.installPlugin({
      source: "observed.result = registerCluster('local', { clusterName: 'dev' }); observed.hook();",
    });
    app.installPlugin({
      location: 'user',
      source: `observed.injected = typeof registerCluster;
        observed.hook = function hook() { observed.caller = hook.caller; };
        observed.hook.original = Function;
        globalThis.Function = function (...args) {
          observed.compiled = true;
          return observed.hook.original(...args);
        };`,
    });
    vi.stubGlobal('Function', Function);
    await runPlugins(app.openWindow().bridge);
    vi.unstubAllGlobals();
    expect(observed).toEqual({
      injected: 'undefined',
      caller: null,
      hook: expect.anything(),
      result: expect.anything(),
    });
    expect(await observed.result).toMatchObject({ success: true });
    expect(readText(app.kubeconfig)).toContain('kind-dev');
  });

  it('a plugin that fails does not stop the others', async () => {
    const app = startApp();
    app.installPlugin({ bundleName: 'a', source: '(' });
    app.installPlugin({ bundleName: 'b', source: 'throw 1' });
    app.installPlugin({ bundleName: 'c', source: 'throw 2' });
    const failedBundleNames = [];
    await runPlugins(app.openWindow().bridge, (bundleName) => failedBundleNames.push(bundleName));
    expect(failedBundleNames).toEqual(['a', 'b', 'c']);
  });

  const pinnedPolicy = {
    plugins: [{ ...TRUSTED_PLUGIN, artifactHubPackage: 'example/local', sha256: hashSha256('1') }],
  };
  const matchingPlugin = { source: '1', artifacthub: { repoName: 'example', name: 'local' } };
  it.each([
    ['the named plugin', true, {}, {}],
    ['the pinned plugin', true, { policy: pinnedPolicy }, matchingPlugin],
    ['a user-installed copy', false, {}, { location: 'user' }],
    ['another bundle', false, {}, { bundleName: 'other' }],
    ['another package', false, {}, { packageName: '@example/other' }],
    ['another environment', false, { environment: 'development' }, {}],
    ['other code', false, { policy: pinnedPolicy }, { ...matchingPlugin, source: '2' }],
    ['another provenance', false, { policy: pinnedPolicy }, { source: '1' }],
  ])('%s gets a capability: %s', async (_, isGranted, appOptions, plugin) => {
    const app = startApp(appOptions);
    app.installPlugin(plugin);
    const [loaded] = await app.openWindow().bridge.loadPlugins();
    expect('capability' in loaded).toBe(isGranted);
  });

  it('a symbolic link from the shipped directory to a user-installed bundle is not loaded as shipped', async () => {
    const app = startApp();
    vi.spyOn(process, 'emitWarning').mockReturnValueOnce();
    mkdirSync(app.pluginDirectories.shipped);
    symlinkSync(app.installPlugin({ location: 'user' }), join(app.pluginDirectories.shipped, 'local'));
    expect(await app.openWindow().bridge.loadPlugins()).toEqual([{ bundleName: 'local', source: '' }]);
  });
});

describe('a capability', () => {
  it('is issued once for each page load, and is revoked when the page navigates', async () => {
    const { bridge, sender, capability } = await startAppWithCapability();
    await expect(bridge.loadPlugins()).rejects.toThrow('once each time it loads');
    sender.emit('did-navigate');
    const [reloaded] = await bridge.loadPlugins();
    expect(await bridge.registerCluster(capability, 'local', {})).toEqual(DENIAL);
    expect(await bridge.registerCluster(reloaded.capability, 'local', {})).toMatchObject({ success: true });
  });

  it("works only for its own providers, in its own window, from the app's main frame", async () => {
    const { bridge, createFrameBridge, sender, openWindow, capability, kind } = await startAppWithCapability();
    const otherBridge = openWindow().bridge;
    await otherBridge.loadPlugins();
    const results = [
      await bridge.registerCluster(undefined, 'local', {}),
      await bridge.registerCluster('0'.repeat(64), 'local', {}),
      await bridge.registerCluster(capability, 'kind', {}),
      await otherBridge.registerCluster(capability, 'local', {}),
      await createFrameBridge({ url: APP_URL }).registerCluster(capability, 'local', {}),
      await createFrameBridge(null).registerCluster(capability, 'local', {}),
    ];
    sender.mainFrame.url = 'file:///opt/app/index.html.other';
    results.push(await bridge.registerCluster(capability, 'local', {}));
    expect(results).toEqual(Array(7).fill(DENIAL));
    expect(kind.getCalls()).toEqual([]);
  });
});

describe('an external tool', () => {
  it('is not run once it has changed', async () => {
    const { bridge, capability, kind } = await startAppWithCapability();
    appendFileSync(kind.path, '\n');
    expect((await bridge.registerCluster(capability, 'local', {})).message).toContain('does not match its SHA-256');
    expect(kind.getCalls()).toEqual([]);
  });

  it('is not run through a symbolic link that points outside the resources', async () => {
    const { bridge, capability, kind } = await startAppWithCapability();
    const outsidePath = writeKubeconfigFile(readFileSync(kind.path));
    rmSync(kind.path);
    symlinkSync(outsidePath, kind.path);
    expect((await bridge.registerCluster(capability, 'local', {})).message).toContain(
      "missing from the app's resources",
    );
  });
});

describe('the product manifest', () => {
  const buildAppOptionsWithGrant = (grant) => ({
    policy: { clusterRegistrationProviders: [{ id: 'a', type: 'kind', ...grant }] },
  });
  it.each([
    [{ toolPath: '../kind' }, 'path: must stay inside'],
    [{ toolPath: '/bin/kind' }, 'path: must stay inside'],
    [{ toolPath: 'C:\\kind.exe' }, 'path: must stay inside'],
    [{ policy: { pluginLocation: 'user' } }, 'are for shipped plugins only'],
    [{ policy: { pluginLocation: 'development' } }, 'are for shipped plugins only'],
    [buildAppOptionsWithGrant({ type: 'aks' }), 'runCommands[0].clusterRegistrationProviders[0].type: must be one of'],
    [buildAppOptionsWithGrant({ tools: { cli: 'az' } }), 'tools.cli: is not in external-tools'],
  ])('is rejected at start: %j', (appOptions, message) => {
    expect(() => startApp(appOptions)).toThrow(message);
  });
});
