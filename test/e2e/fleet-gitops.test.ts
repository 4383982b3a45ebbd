import { randomBytes } from 'node:crypto';
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { dump } from 'js-yaml';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { startTestHub } from '../lab/hub.ts';
import { buildClusterManifest } from '../lab/manifests.ts';
import { REPOSITORY_ROOT } from '../lab/programs.ts';
import { createTempDirectory, createTempFile } from '../lab/temp-files.ts';
import { startTokenIssuer } from '../lab/token-issuer.ts';
import { buildFederation, buildPolicy, createSecretsDirectory, readSecret } from './fleet-federation.ts';

let hub;
let issuer;

/** A string is used unchanged. An object, or each object of an array, becomes a YAML document. */
function formatFileContent(content) {
  if (typeof content === 'string') return content;
  const documents = Array.isArray(content) ? content : [content];
  return documents.map((document) => dump(document)).join('---\n');
}

function createManifestDirectory(contentByPath) {
  const directory = createTempDirectory();
  for (const [relativePath, content] of Object.entries(contentByPath)) {
    const path = join(directory, relativePath);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, formatFileContent(content));
  }
  return directory;
}

const runApply = (path, ...flags) => hub.runCli(['apply', '-f', path, ...flags]);
const listNames = async (plural, filter?) =>
  (await hub.admin.list(plural, filter)).map(({ metadata }) => metadata.name);

const buildGrant = (name, cluster) => ({
  apiVersion: 'fleetgate.dev/v1alpha1',
  kind: 'Grant',
  metadata: { name },
  spec: { subject: { issuer: 'corp', user: 'alice' }, cluster, tier: 'viewer', namespace: 'web' },
});

beforeAll(async () => {
  issuer = await startTokenIssuer();
});
afterAll(() => issuer.stop());

beforeEach(async () => {
  hub = await startTestHub({ secretsDir: createSecretsDirectory(), only: ['admin', 'broker'] });
  await hub.admin.apply([issuer.buildManifest('corp')]);
});
afterEach(() => hub.stop());

describe('apply', () => {
  test('reads directories at any depth, lists, arrays and concatenated JSON, in any order', async () => {
    const formatClusterJson = (name) => JSON.stringify(buildClusterManifest(name), null, '\t');
    const directory = createManifestDirectory({
      'a-grant.yml': `${dump(buildGrant('early', 'in-managed'))}  expiresAt: 2099-01-01T00:00:00Z\n---\n# nothing\n`,
      'deep/er/list.YAML': {
        apiVersion: 'v1',
        kind: 'List',
        items: [buildClusterManifest('in-managed', { mode: 'managed' })],
      },
      'array.json': `[${formatClusterJson('in-array')}]`,
      'row.json': `${formatClusterJson('in-row-1')}\n${formatClusterJson('in-row-2')}\n`,
      '.git/x.yaml': 'not: ours',
      'README.md': 'not ours',
    });
    symlinkSync(directory, join(directory, 'deep/loop'));
    writeFileSync(
      join(directory, 'utf16.yaml'),
      `\ufeff${dump(buildClusterManifest('in-utf16')).replaceAll('\n', '\r\n')}`,
      'utf16le',
    );
    expect(await runApply(directory)).toMatchObject({ code: 0, stderr: '' });
    expect(await listNames('clusters', { namePrefix: 'in-' })).toEqual([
      'in-array',
      'in-managed',
      'in-row-1',
      'in-row-2',
      'in-utf16',
    ]);
    expect((await hub.admin.get('grants', 'early')).spec.expiresAt).toBe('2099-01-01T00:00:00Z');
  });

  test('the output of get applies again unchanged', async () => {
    const grant = buildGrant('expiring', 'managed');
    await hub.admin.apply([
      buildClusterManifest('pushed'),
      buildClusterManifest('managed', { mode: 'managed' }),
      { ...grant, spec: { ...grant.spec, expiresAt: '2099-01-01T00:00:00Z' } },
    ]);
    for (const format of ['yaml', 'json']) {
      const { stdout: input } = await hub.runCli(['get', 'all', '-o', format]);
      const { stdout } = await hub.runCli(['apply', '-f', '-'], { input });
      const lines = stdout.trim().split('\n');
      const actions = lines.map((line) => line.split(' ')[1]);
      expect(new Set(actions)).toEqual(new Set(['unchanged']));
    }
    expect((await hub.runCli(['get', 'Cluster/pushed'])).stdout).toMatch(/^NAME +MODE +PHASE.*\npushed +push +Pending/);
  });

  test('names the file, line and field of every error, and writes nothing', async () => {
    const directory = createManifestDirectory({
      'a.yaml': buildClusterManifest('valid'),
      'b.yaml': [
        buildClusterManifest('valid'),
        buildClusterManifest('typo', { identities: [{ issuer: 'corp', prefix: 'x' }] }),
      ],
    });
    expect((await runApply(directory)).stderr.replaceAll(`${directory}/`, '')).toBe(
      'fleetgate: b.yaml:4: metadata.name: Cluster valid is in a.yaml too\nb.yaml:20: spec.identities[0].prefix: unknown field\n',
    );
    const rejectedDirectory = createManifestDirectory({
      'c.yaml': [buildClusterManifest('valid'), buildGrant('lost', 'absent')],
    });
    expect((await runApply(rejectedDirectory)).stderr).toContain(
      'c.yaml:19: Grant lost: spec.cluster: Cluster absent does not exist',
    );
    expect((await runApply(createTempFile('d.yaml', 'kind: Cluster\nkind: Issuer\n'))).stderr).toContain(
      'd.yaml:2: is not valid YAML',
    );
    expect(await listNames('clusters')).not.toContain('valid');
  });

  test('an input too large for one request is still validated in full before anything is written', async () => {
    const buildLargeCluster = (name, spec?) => {
      const cluster = buildClusterManifest(name, spec);
      return { ...cluster, metadata: { name, annotations: { note: randomBytes(7000).toString('base64') } } };
    };
    const clusters = [
      ...Array.from({ length: 600 }, (_, index) => buildLargeCluster(`bulk-${index}`)),
      buildLargeCluster('bulk-last', { mode: 'managed' }),
    ];
    await expect(hub.admin.apply([...clusters, buildGrant('bulk', 'absent')])).rejects.toMatchObject({
      problems: [{ index: 601 }],
    });
    expect(await listNames('clusters', { namePrefix: 'bulk' })).toEqual([]);

    const results = await hub.admin.apply([buildGrant('bulk', 'bulk-last'), ...clusters]);
    expect(results.filter(({ action }) => action === 'created')).toHaveLength(602);
    expect(await listNames('clusters', { namePrefix: 'bulk' })).toHaveLength(601);
    expect(await listNames('grants')).toContain('bulk');
  });

  test('the example directory is valid', async () => {
    const emptyHub = await startTestHub({ only: ['admin'] });
    const result = await emptyHub.runCli(['apply', '-f', join(REPOSITORY_ROOT, 'examples/fleet/hub'), '--dry-run']);
    await emptyHub.stop();
    expect(result).toMatchObject({ code: 0, stderr: '' });
  });
});

test('a SecretStore needs its namespace only if two have the same name', async () => {
  const { store: clusterStore } = buildFederation(issuer);
  const buildStore = (namespace) => ({ ...clusterStore, kind: 'SecretStore', metadata: { name: 'own', namespace } });
  await hub.admin.apply([buildStore('a'), buildStore('b')]);
  await expect(hub.admin.delete('secretstores', 'own')).rejects.toThrow('choose among a/own, b/own');
  expect((await hub.runCli(['delete', 'secretstore', 'own', '-n', 'a'])).stdout).toBe('secretstore/a/own deleted\n');
  expect((await hub.admin.get('secretstores', 'own')).metadata.namespace).toBe('b');
});

describe('a set', () => {
  const PRUNE_FLAGS = ['--set', 'fleet', '--prune'];
  let directory;

  beforeEach(async () => {
    directory = createManifestDirectory({
      'federation.yaml': Object.values(buildFederation(issuer)),
      'policy.yaml': buildPolicy('ci'),
      'cluster.yaml': buildClusterManifest('edge'),
    });
    expect((await runApply(directory, ...PRUNE_FLAGS)).code).toBe(0);
    await hub.admin.apply([buildPolicy('by-hand', 'other')]);
  });

  test('a dry run shows a diff and what would be pruned, and changes nothing', async () => {
    const changedDirectory = createManifestDirectory({
      'federation.yaml': Object.values(buildFederation(issuer)),
      'cluster.yaml': buildClusterManifest('edge', { scanInterval: '1h' }),
    });
    const { stdout } = await runApply(changedDirectory, ...PRUNE_FLAGS, '--dry-run');
    expect(stdout).toMatch(
      /^cluster\/edge configured \(dry run\)\n( .*\n)+- {2}scanInterval: 5m\n\+ {2}scanInterval: 1h\n/,
    );
    expect(stdout).toContain('federationauthorization/ci pruned (dry run)\n-metadata:');
    expect((await hub.admin.get('clusters', 'edge')).spec.scanInterval).toBe('5m');
    expect((await readSecret(hub, issuer)).status).toBe(200);
  });

  test('empty input, and pruning without a set, are rejected', async () => {
    const expectFailure = async (path, flags, message) =>
      expect(await runApply(path, ...flags)).toMatchObject({
        code: 1,
        stdout: '',
        stderr: expect.stringMatching(message),
      });
    const emptyInputMessage = /there are no manifests|the input is empty/;
    await Promise.all([
      expectFailure(createManifestDirectory({}), PRUNE_FLAGS, emptyInputMessage),
      expectFailure(createTempFile('x.yaml', '# gone\n'), PRUNE_FLAGS, emptyInputMessage),
      expectFailure(createTempFile('x.yaml', 'kind: List\nitems: []\n'), PRUNE_FLAGS, emptyInputMessage),
      expectFailure(directory, ['--prune'], /--prune needs --set/),
    ]);
    expect((await readSecret(hub, issuer)).status).toBe(200);
  });

  test('a policy that is removed from the directory is pruned, even after a manual edit; a cluster needs its own flag', async () => {
    await hub.admin.put('federationauthorizations', buildPolicy('ci'));
    for (const file of ['policy.yaml', 'cluster.yaml']) rmSync(join(directory, file));
    expect((await runApply(directory, ...PRUNE_FLAGS)).stderr).toContain('cluster/edge has left the set but is kept');
    expect((await readSecret(hub, issuer)).status).toBe(403);
    expect(await listNames('federationauthorizations')).toEqual(['by-hand']);
    expect(await listNames('clusters', { set: 'fleet' })).toEqual(['edge']);

    expect((await runApply(directory, ...PRUNE_FLAGS, '--prune-clusters')).stdout).toContain('cluster/edge pruned');
    expect(await listNames('clusters', { set: 'fleet' })).toEqual([]);
  });
});

test('deleting a cluster reports the residual references to it', async () => {
  const clusterIssuer = await startTokenIssuer();
  const signer = { issuerURL: 'https://kubernetes.default.svc', jwks: clusterIssuer.getJwks() };
  const { server } = buildFederation(issuer);
  const workloadPolicy = buildPolicy('gone-workloads');
  workloadPolicy.spec.identity = { kubernetes: { issuer: 'renamed', serviceAccount: 'a/b' } };
  await hub.admin.apply([
    buildClusterManifest('gone'),
    { ...clusterIssuer.buildManifest('gone'), spec: { type: 'kubernetes', audiences: ['fleetgate'], ...signer } },
    { ...server, metadata: { name: 'second' }, spec: { trustedIssuers: [{ name: 'renamed', ...signer }] } },
    workloadPolicy,
  ]);
  await clusterIssuer.stop();
  const { stdout } = await hub.runCli(['delete', 'cluster', 'gone']);
  expect(stdout.match(/(?<=^ {4}).*/gm)).toEqual([
    "issuer/gone accepts its ServiceAccounts' tokens",
    'federationserver/second trusts its workloads as issuer renamed',
    'federationauthorization/gone-workloads gives secrets to issuer renamed',
  ]);
});
