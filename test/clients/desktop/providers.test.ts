import { existsSync, statSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { registerCluster } from '../../../clients/desktop/index.ts';
import { buildKubeconfig, readText, writeKubeconfigFile } from './kubeconfigs.ts';
import { createStubProgram } from './stub-program.ts';

const SUBSCRIPTION_ID = '11111111-2222-3333-4444-555555555555';
const ROLE_ARN = 'arn:aws:iam::123456789012:role/dev';
const VALID_OPTIONS = {
  azure: { subscriptionId: SUBSCRIPTION_ID, resourceGroup: 'rg', clusterName: 'prod' },
  eks: { clusterName: 'prod', region: 'eu-west-1' },
  gke: { project: 'shop-1', location: 'europe-west1', clusterName: 'prod' },
  kind: { clusterName: 'prod' },
  'cluster-api': { managementContext: 'management', namespace: 'fleet', clusterName: 'prod' },
};
const buildExecKubeconfig = (command, args = []) => buildKubeconfig('prod', { user: { exec: { command, args } } });

async function registerWithStubCli(
  id,
  options,
  { behaviour = {}, tools = {}, kubeconfig = writeKubeconfigFile(), env = {} } = {},
) {
  const cli = createStubProgram('cli', { kubeconfig: buildKubeconfig('prod'), ...behaviour });
  const runtime = { kubeconfig, env, tools: { cli: cli.path, ...tools } };
  const result = await registerCluster(id, { ...VALID_OPTIONS[id], ...options }, runtime);
  return {
    result,
    cli,
    call: cli.getCalls()[0],
    kubeconfig,
    saved: parse(readText(kubeconfig) ?? '', { logLevel: 'silent' }),
  };
}

describe('each provider', () => {
  const scopeArgs = `--resource-group rg --subscription ${SUBSCRIPTION_ID} --file FILE`;
  const gcloudArgs = 'container clusters get-credentials prod';
  it.each([
    ['azure', {}, `aks get-credentials --name prod ${scopeArgs}`],
    ['azure', { clusterType: 'aksarc' }, `aksarc get-credentials --name prod ${scopeArgs}`],
    ['azure', { managedNamespace: 'pay' }, `aks namespace get-credentials --cluster-name prod --name pay ${scopeArgs}`],
    ['eks', {}, 'eks update-kubeconfig --name prod --region eu-west-1 --kubeconfig FILE'],
    [
      'eks',
      { profile: 'work', roleArn: ROLE_ARN },
      `eks update-kubeconfig --name prod --region eu-west-1 --profile work --role-arn ${ROLE_ARN} --kubeconfig FILE`,
    ],
    ['gke', {}, `${gcloudArgs} --location europe-west1 --project shop-1 --quiet`],
    ['gke', { isRegional: true }, `${gcloudArgs} --region europe-west1 --project shop-1 --quiet`],
    ['gke', { isRegional: false }, `${gcloudArgs} --zone europe-west1 --project shop-1 --quiet`],
    ['kind', {}, 'export kubeconfig --name prod --kubeconfig FILE'],
  ])('%s %j runs its tool on a private kubeconfig, then removes it', async (id, options, command) => {
    const { result, call, kubeconfig, saved } = await registerWithStubCli(id, options);
    expect(result).toEqual({ success: true, message: expect.stringContaining(kubeconfig) });
    expect(call.args).toEqual(command.split(' ').map((arg) => (arg === 'FILE' ? call.kubeconfig : arg)));
    expect([call.directoryMode, existsSync(dirname(call.kubeconfig))]).toEqual([0o700, false]);
    expect(saved.users[0].user.token).toBe('prod-token');
    expect(statSync(kubeconfig).mode & 0o777).toBe(0o600);
  });

  const unsafeValues = [
    '',
    '--debug',
    '-x',
    '@file',
    'file://x',
    'a;b',
    'a&b',
    '$(x)',
    '%PATH%',
    'a"b',
    'a\n',
    7,
    ['a'],
  ];
  const fields = [
    ...Object.entries(VALID_OPTIONS).flatMap(([id, options]) => Object.keys(options).map((field) => [id, field])),
    ...['managedNamespace', 'clusterType', 'isAzureRBACEnabled'].map((field) => ['azure', field]),
    ...['profile', 'roleArn', 'unknown'].map((field) => ['eks', field]),
  ].filter(([, field]) => field !== 'managementContext');
  it.each(fields)('%s rejects an unsafe %s before it runs anything', async (id, field) => {
    for (const value of unsafeValues) {
      const { result, call } = await registerWithStubCli(id, { [field]: value });
      expect(result.message).toContain(`invalid options for ${id}: ${field}: `);
      expect(call).toBeUndefined();
    }
  });

  it.each([['__proto__'], ['minikube'], ['']])('there is no provider %j', async (id) => {
    expect(await registerCluster(id, {})).toEqual({
      success: false,
      message: expect.stringContaining('unknown provider'),
    });
  });
});

describe('credential plugins', () => {
  it('converts an Entra user with kubelogin, and lets it find the packaged az', async () => {
    const kubelogin = createStubProgram('kubelogin', {
      kubeconfig: buildExecKubeconfig('kubelogin', ['--login', 'azurecli']),
    });
    const behaviour = { kubeconfig: buildExecKubeconfig('kubelogin', ['--login', 'devicecode']) };
    const setup = { behaviour, tools: { kubelogin: kubelogin.path }, env: { PATH: '/bin' } };
    const { cli, call, saved } = await registerWithStubCli('azure', {}, setup);
    expect(kubelogin.getCalls()[0].args).toEqual([
      'convert-kubeconfig',
      '--login',
      'azurecli',
      '--kubeconfig',
      call.kubeconfig,
    ]);
    expect(saved.users[0].user.exec).toEqual({
      command: kubelogin.path,
      args: ['--login', 'azurecli'],
      env: [{ name: 'PATH', value: `${dirname(cli.path)}${delimiter}/bin` }],
    });
  });

  it('runs no kubelogin from PATH when the product packaged none', async () => {
    const { result, saved } = await registerWithStubCli('azure', { isAzureRBACEnabled: true });
    expect([result.message, saved]).toEqual(['no tool is configured for the role "kubelogin"', null]);
  });

  it('points kubectl at the packaged aws and GKE plugin', async () => {
    const behaviour = { kubeconfig: buildExecKubeconfig('from-path') };
    const eks = await registerWithStubCli('eks', {}, { behaviour });
    const gke = await registerWithStubCli('gke', {}, { behaviour, tools: { authPlugin: '/opt/app/gke-plugin' } });
    expect([eks, gke].map(({ saved }) => saved.users[0].user.exec.command)).toEqual([
      eks.cli.path,
      '/opt/app/gke-plugin',
    ]);
  });
});

describe('registering again', () => {
  const behaviour = { kubeconfig: buildKubeconfig('prod', { server: 'https://new.example.com' }) };

  it('updates the same cluster', async () => {
    const { kubeconfig } = await registerWithStubCli('azure', {});
    const { saved } = await registerWithStubCli('azure', {}, { kubeconfig, behaviour });
    expect(saved.clusters.map(({ cluster }) => cluster.server)).toEqual(['https://new.example.com']);
  });

  it('rejects another cluster of the same name, until it has an alias', async () => {
    const { kubeconfig, saved } = await registerWithStubCli('azure', {});
    const rejected = await registerWithStubCli('azure', { resourceGroup: 'other' }, { kubeconfig, behaviour });
    expect([rejected.result.message, rejected.saved]).toEqual([
      expect.stringContaining('already has a cluster'),
      saved,
    ]);
    const aliased = await registerWithStubCli(
      'azure',
      { resourceGroup: 'other', alias: 'no' },
      { kubeconfig, behaviour },
    );
    expect(aliased.saved.contexts[1]).toMatchObject({ name: 'no', context: { cluster: 'no', user: 'no' } });
  });

  it('gives each managed namespace its own context', async () => {
    const { kubeconfig } = await registerWithStubCli('azure', { managedNamespace: 'a' });
    const { saved } = await registerWithStubCli('azure', { managedNamespace: 'b' }, { kubeconfig });
    expect(saved.contexts.map(({ name }) => name)).toEqual(['prod/a', 'prod/b']);
  });
});

describe('a failure', () => {
  it.each([
    [
      'the tool fails',
      { exitCode: 2, stderr: 'cluster not found' },
      'a: 1\n',
      'cli exited with code 2: cluster not found',
    ],
    ['it writes nothing', { kubeconfig: '' }, 'a: 1\n', 'has no context with a server and a user'],
    ['it writes invalid YAML', { kubeconfig: '{' }, 'a: 1\n', 'is not a valid kubeconfig'],
    ['the destination is malformed', {}, 'users: 1\n', 'users is not a list'],
  ])('changes nothing and leaves no credentials when %s', async (_, behaviour, existing, message) => {
    const { result, call, kubeconfig } = await registerWithStubCli(
      'kind',
      {},
      { behaviour, kubeconfig: writeKubeconfigFile(existing) },
    );
    expect(result).toEqual({ success: false, message: expect.stringContaining(message) });
    expect([readText(kubeconfig), existsSync(dirname(call.kubeconfig))]).toEqual([existing, false]);
  });

  it('names the missing tool', async () => {
    const result = await registerCluster(
      'kind',
      {},
      { kubeconfig: writeKubeconfigFile(), env: { PATH: dirname(writeKubeconfigFile()) } },
    );
    expect(result.message).toBe('kind is not installed, or not on PATH');
  });

  it.each([
    'token: hunter2',
    '{"accessToken":"hunter2 hunter2"}',
    'Authorization: Bearer hunter2hunter2',
    'https://me:hunter2@proxy.example.com',
    'https://example.com/?X-Amz-Signature=hunter2&x=1',
    'got eyJhbGciOi.hunter2.c2ln',
    '-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----',
    `client-key-data: ${'hunter2'.repeat(500)}`,
    'the value hunter2/from+env was rejected',
  ])('redacts a credential from its message (%#)', async (secret) => {
    const behaviour = { exitCode: 1, stdout: 'hunter2', stderr: `${secret}\nplease log in` };
    const { result } = await registerWithStubCli(
      'eks',
      {},
      { behaviour, env: { AWS_SECRET_ACCESS_KEY: 'hunter2/from+env' } },
    );
    expect(result.message).toMatch(/\[redacted\].*\nplease log in$/);
    expect(result.message).not.toContain('hunter2');
  });
});
