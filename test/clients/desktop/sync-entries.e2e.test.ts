import { describe, expect, it } from 'vitest';
import { isToolMissing } from '../../lab/programs.ts';
import { buildDirectCluster, buildProxiedCluster, HUB_URL, syncClusters } from './fake-hub.ts';
import { buildKubeconfig, readText, runKubectlConfig, viewWithKubectl, writeKubeconfigFile } from './kubeconfigs.ts';

async function createSyncedKubeconfig(clusters, existing?) {
  const path = writeKubeconfigFile(existing);
  const result = await syncClusters(path, clusters);
  const runConfig = (...args) => runKubectlConfig(path, ...args);
  const syncAndView = (newClusters, options?) =>
    syncClusters(path, newClusters, options).then(() => viewWithKubectl(path));
  return { path, result, runConfig, syncAndView, view: await viewWithKubectl(path) };
}

/** Returns the server of the context `name`, and the command line that prints the token for that server. */
function getRoute({ contexts, clusters, users }, name) {
  const { exec } = users[contexts[name].user];
  const server = clusters[contexts[name].cluster].server;
  return { server, tokenCommand: exec && [exec.command, ...exec.args].join(' ') };
}

const HUB_TOKEN_COMMAND = `fleetgate token --hub=${HUB_URL}`;

describe.skipIf(isToolMissing('kubernetes'))('the entries of a sync', () => {
  describe('credentials', () => {
    it.each([
      [
        { oidc: { clientID: 'k8s', scopes: ['api://k8s/.default'] } },
        `${HUB_TOKEN_COMMAND} --issuer=corp --client-id=k8s --scope=api://k8s/.default`,
      ],
      [
        { eks: { clusterName: 'Prod_1', region: 'eu-west-1' } },
        'aws eks get-token --region eu-west-1 --cluster-name Prod_1 --output json',
      ],
      [
        { aks: { command: 'other' } },
        'kubelogin get-token --login azurecli --server-id 6dae42f8-4368-4678-94ff-3960e28e3630',
      ],
    ])('come from the template for %j', async (login, command) => {
      const { view } = await createSyncedKubeconfig([buildDirectCluster('a', { login })]);
      expect(getRoute(view, 'fleetgate-a')).toEqual({ server: 'https://a.example.com', tokenCommand: command });
    });

    it('are omitted, with a note, for a login that is absent, is unknown or has an unsafe argument', async () => {
      const logins = [
        undefined,
        { exec: { command: 'other' } },
        { oidc: {} },
        { oidc: { clientID: '--hub=https://other.example.com' } },
        { oidc: { clientID: 'a&b' } },
        { oidc: { clientID: 'a', scopes: ['a --b'] } },
        { eks: { clusterName: '--profile', region: 'eu-west-1' } },
        { eks: { clusterName: 'file://notes', region: 'eu-west-1' } },
      ];
      const { path, result } = await createSyncedKubeconfig(
        logins.map((login, index) => buildDirectCluster(`c${index}`, { login })),
      );
      expect(readText(path)).not.toContain('exec');
      expect(result.notes.join()).toMatch(/No credential for fleetgate-c0, .* and 3 more/);
    });

    it("never send the hub's token to a cluster when its routes change", async () => {
      const proxyRoute = { server: 'https://proxy.example.com/clusters/a', tokenCommand: HUB_TOKEN_COMMAND };
      const { view, syncAndView } = await createSyncedKubeconfig([buildProxiedCluster('a')]);
      expect(getRoute(view, 'fleetgate-a')).toEqual(proxyRoute);
      const viewWithBothRoutes = await syncAndView([
        buildDirectCluster('a', { login: undefined, proxyRoute: buildProxiedCluster('a') }),
      ]);
      expect(getRoute(viewWithBothRoutes, 'fleetgate-a')).toEqual({
        server: 'https://a.example.com',
        tokenCommand: undefined,
      });
      expect(getRoute(viewWithBothRoutes, 'fleetgate-a.proxy')).toEqual(proxyRoute);
      expect(Object.keys((await syncAndView([buildProxiedCluster('a')])).contexts)).toEqual(['fleetgate-a']);
    });
  });

  describe('a change by the user', () => {
    it('is preserved: a namespace, a proxy-url, a variable for the plugin', async () => {
      const { runConfig, syncAndView } = await createSyncedKubeconfig([
        buildDirectCluster('a', { namespaces: ['pay'] }),
      ]);
      await runConfig('set-context', 'fleetgate-a', '--namespace=mine');
      await runConfig('set-cluster', 'fleetgate-a', '--proxy-url=socks5://localhost:1080');
      await runConfig('set-credentials', 'fleetgate-a', '--exec-env=BROWSER=firefox');
      const login = { oidc: { clientID: 'new' } };
      const { contexts, clusters, users } = await syncAndView([
        buildDirectCluster('a', { endpoint: 'https://b', namespaces: ['x'], login }),
      ]);
      expect(contexts['fleetgate-a'].namespace).toBe('mine');
      expect(clusters['fleetgate-a']).toMatchObject({ server: 'https://b', 'proxy-url': 'socks5://localhost:1080' });
      expect(users['fleetgate-a'].exec.env).toEqual([{ name: 'BROWSER', value: 'firefox' }]);
      expect(users['fleetgate-a'].exec.args).toContain('--client-id=new');
    });

    it('is preserved: a custom plugin, through a revocation and a new login', async () => {
      const { runConfig, syncAndView, path } = await createSyncedKubeconfig([
        buildDirectCluster('a', { login: undefined }),
      ]);
      await runConfig('set-credentials', 'fleetgate-a', '--exec-command=mine', '--exec-arg=x', '--exec-api-version=v1');
      expect((await syncClusters(path, [buildDirectCluster('a', { login: undefined })])).notes).toEqual([]);
      expect(Object.keys((await syncAndView([buildDirectCluster('b')])).contexts)).toEqual(['fleetgate-b']);
      expect(getRoute(await syncAndView([buildDirectCluster('a')]), 'fleetgate-a').tokenCommand).toBe('mine x');
    });

    it('is preserved: a custom CA file, which kubectl rejects together with inline CA data', async () => {
      const { runConfig, syncAndView, path } = await createSyncedKubeconfig([buildDirectCluster('a')]);
      await runConfig('set-cluster', 'fleetgate-a', `--certificate-authority=${path}`);
      const { clusters } = await syncAndView([buildDirectCluster('a')]);
      expect(Object.keys(clusters['fleetgate-a']).sort()).toEqual(['certificate-authority', 'extensions', 'server']);
    });

    it('is preserved: a renamed context, with the cluster and user that it needs', async () => {
      const { runConfig, syncAndView } = await createSyncedKubeconfig([buildDirectCluster('a')]);
      await runConfig('rename-context', 'fleetgate-a', 'prod');
      expect(Object.keys((await syncAndView([buildDirectCluster('a')])).contexts)).toEqual(['fleetgate-a', 'prod']);
      const after = await syncAndView([]);
      expect([Object.keys(after.contexts), getRoute(after, 'prod').server]).toEqual([
        ['prod'],
        'https://a.example.com',
      ]);
    });
  });

  it('have a default namespace that changes only when it stops working', async () => {
    const { syncAndView } = await createSyncedKubeconfig([buildDirectCluster('a')]);
    const chosenNamespaces = [];
    for (const namespaces of [[], ['pay', 'shop'], ['billing', 'pay'], [], ['billing', 'default']]) {
      chosenNamespaces.push(
        (await syncAndView([buildDirectCluster('a', { namespaces })])).contexts['fleetgate-a'].namespace,
      );
    }
    expect(chosenNamespaces).toEqual([undefined, 'pay', 'pay', 'pay', 'default']);
  });

  it("do not replace another hub's, and require a prefix when a cluster name is shared", async () => {
    const { syncAndView } = await createSyncedKubeconfig([buildDirectCluster('a')]);
    const url = 'https://staging.example.com';
    await expect(syncAndView([buildDirectCluster('a')], { url })).rejects.toThrow(`from ${HUB_URL}`);
    const { contexts } = await syncAndView([buildDirectCluster('a')], { url, prefix: 'staging-' });
    expect(Object.keys(contexts)).toEqual(['fleetgate-a', 'staging-a']);
  });

  it('skip a cluster that has no endpoint', async () => {
    const { view, result } = await createSyncedKubeconfig([
      buildDirectCluster('a', { endpoint: '' }),
      buildDirectCluster('b'),
    ]);
    expect([Object.keys(view.contexts), result.notes[1]]).toEqual([
      ['fleetgate-b'],
      expect.stringContaining('No context for a'),
    ]);
  });

  describe('when no cluster is left', () => {
    it('contain one placeholder, until there is a cluster again', async () => {
      const { syncAndView } = await createSyncedKubeconfig([buildDirectCluster('a')]);
      const { current, contexts } = await syncAndView([]);
      expect([current, Object.keys(contexts)]).toEqual(['no-clusters.fleetgate', ['no-clusters.fleetgate']]);
      const after = await syncAndView([buildDirectCluster('b')]);
      expect([after.current, Object.keys(after.contexts)]).toEqual(['fleetgate-b', ['fleetgate-b']]);
    });

    it("never switch to one of the user's other contexts", async () => {
      const { runConfig, syncAndView } = await createSyncedKubeconfig(
        [buildDirectCluster('a')],
        buildKubeconfig('production'),
      );
      await runConfig('use-context', 'fleetgate-a');
      expect((await syncAndView([])).current).toBe('no-clusters.fleetgate');
      await runConfig('use-context', 'production');
      expect(Object.keys((await syncAndView([])).contexts)).toEqual(['production']);
    });
  });
});
