import { existsSync, lstatSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { runWithKubeconfigLock } from '../../../clients/desktop/kubeconfig/lock.ts';
import { systemClock } from '../../../shared/platform/clock/clock.ts';
import { runKubectl } from '../../lab/kubectl.ts';
import { isToolMissing } from '../../lab/programs.ts';
import { buildDirectCluster, syncClusters } from './fake-hub.ts';
import {
  buildKubeconfig,
  HAND_WRITTEN_KUBECONFIG,
  readText,
  runKubectlConfig,
  viewWithKubectl,
  writeKubeconfigFile,
} from './kubeconfigs.ts';

const encodeUtf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');

describe.skipIf(isToolMissing('kubernetes'))('sync, as kubectl sees the result', () => {
  it.each([
    ['a missing file', undefined],
    ['an empty file', ''],
    ['only a comment', '# nothing yet'],
    ['only a document marker', '---\n# nothing yet\n'],
    ['only null', 'null\n'],
    ['an empty object', '{}'],
    [
      "kubectl's nulls",
      'apiVersion: v1\nclusters: null\ncontexts: null\ncurrent-context: ""\nkind: Config\nusers: null\n',
    ],
    ['empty lists and values', 'clusters: [] # none\ncontexts:\n# none\ncurrent-context:\nusers: ~'],
    ['JSON', buildKubeconfig('dev')],
    ['JSON with tabs', JSON.stringify(JSON.parse(buildKubeconfig('dev')), null, '\t')],
    ['a hand-written file', HAND_WRITTEN_KUBECONFIG],
    ['CRLF', HAND_WRITTEN_KUBECONFIG.replaceAll('\n', '\r\n')],
    ['CR', HAND_WRITTEN_KUBECONFIG.replaceAll('\n', '\r')],
    ['a byte-order mark', `\uFEFF${HAND_WRITTEN_KUBECONFIG}`],
    ['UTF-16', encodeUtf16(HAND_WRITTEN_KUBECONFIG)],
    ['no final newline', HAND_WRITTEN_KUBECONFIG.replace('\n# The end\n', '\npreferences: {}')],
    ['an indented file', HAND_WRITTEN_KUBECONFIG.replace(/^(?=.)/gm, '  ')],
    ['a duplicate key', `users: []\n${HAND_WRITTEN_KUBECONFIG}`],
    ['a second document', `---\n${HAND_WRITTEN_KUBECONFIG}---\nnotes: ignored\n`],
  ])('merges into %s', async (_, content) => {
    const path = writeKubeconfigFile(content);
    const before = await viewWithKubectl(path);
    await syncClusters(path, [buildDirectCluster('a'), buildDirectCluster('b')]);
    await syncClusters(path, [
      buildDirectCluster('b', { endpoint: 'https://moved.example.com' }),
      buildDirectCluster('c'),
    ]);

    const after = await viewWithKubectl(path);
    const ownedEntries = { 'fleetgate-b': expect.anything(), 'fleetgate-c': expect.anything() };
    for (const list of ['clusters', 'contexts', 'users'])
      expect(after[list]).toEqual({ ...before[list], ...ownedEntries });
    expect(after.clusters['fleetgate-b'].server).toBe('https://moved.example.com');
    expect(after.current).toBe(before.current || 'fleetgate-b');
  });

  it('quotes names that YAML 1.1 would parse as another type', async () => {
    const names = [
      'no',
      'on',
      'y',
      'n',
      'null',
      '1e3',
      '0123',
      '089',
      '0o7',
      '0x1f',
      '0b1',
      '12',
      '1e-3',
      '2027-01-02',
    ];
    const path = writeKubeconfigFile();
    const buildLogin = (name) => ({ eks: { clusterName: name, region: '1_000' } });
    await syncClusters(
      path,
      names.map((name) => buildDirectCluster(name, { namespaces: [name], login: buildLogin(name) })),
    );
    const { contexts, users } = await viewWithKubectl(path);
    expect(names.map((name) => contexts[`fleetgate-${name}`].namespace)).toEqual(names);
    expect(names.map((name) => users[`fleetgate-${name}`].exec.args[5])).toEqual(names);
  });

  it('replaces the target of a symbolic link, and keeps the link', async () => {
    const link = writeKubeconfigFile();
    const target = writeKubeconfigFile(buildKubeconfig('dev'));
    symlinkSync(target, link);
    await syncClusters(link, [buildDirectCluster('a')]);
    expect(lstatSync(link).isSymbolicLink()).toBe(true);
    expect(Object.keys((await viewWithKubectl(target)).contexts)).toEqual(['dev', 'fleetgate-a']);
  });

  it('does not write the file when nothing changed, also after kubectl has rewritten it', async () => {
    const path = writeKubeconfigFile();
    const clusters = [
      buildDirectCluster('a', { namespaces: ['pay'] }),
      buildDirectCluster('b', { login: { aks: {} } }),
    ];
    await syncClusters(path, clusters);
    await runKubectlConfig(path, 'use-context', 'fleetgate-b');
    const { ino } = statSync(path);
    expect((await syncClusters(path, clusters)).summary).toContain('(0 added, 0 updated, 0 removed)');
    expect(statSync(path).ino).toBe(ino);
  });

  describe('with several files on KUBECONFIG', () => {
    it("writes to the first, and leaves a later file's current context in effect", async () => {
      const firstPath = writeKubeconfigFile();
      const secondPath = writeKubeconfigFile(buildKubeconfig('dev'));
      const searchPath = [firstPath, secondPath].join(delimiter);
      await syncClusters(searchPath, [buildDirectCluster('x')]);
      expect((await viewWithKubectl(searchPath)).current).toBe('dev');
      expect(Object.keys((await viewWithKubectl(firstPath)).contexts)).toEqual(['fleetgate-x']);
    });

    it('prunes its entries where they are, when another file is put first', async () => {
      const firstPath = writeKubeconfigFile(buildKubeconfig('dev'));
      const secondPath = writeKubeconfigFile();
      const searchPath = [firstPath, secondPath].join(delimiter);
      await syncClusters(secondPath, [buildDirectCluster('x')]);
      await syncClusters(searchPath, [buildDirectCluster('y')]);
      expect(Object.keys((await viewWithKubectl(searchPath)).contexts)).toEqual(['dev', 'fleetgate-y']);
      expect(readText(firstPath)).toBe(buildKubeconfig('dev'));
    });
  });

  describe('with other writers', () => {
    it("waits for kubectl's lock, and reads the file only after it acquires the lock", async () => {
      const path = writeKubeconfigFile();
      writeFileSync(`${path}.lock`, '');
      const pendingSync = syncClusters(path, [buildDirectCluster('a')]);
      await sleep(300);
      expect(existsSync(path)).toBe(false);
      writeFileSync(path, buildKubeconfig('dev'));
      rmSync(`${path}.lock`);
      await pendingSync;
      expect(Object.keys((await viewWithKubectl(path)).contexts)).toEqual(['dev', 'fleetgate-a']);
    });

    it('makes kubectl fail on the lock, whether kubectl is given a symbolic link or its target', async () => {
      const link = writeKubeconfigFile();
      const target = writeKubeconfigFile(buildKubeconfig('dev'));
      symlinkSync(target, link);
      const setContext = (path) => runKubectl(path, ['config', 'set-context', 'other']);
      const results = await runWithKubeconfigLock(link, () => Promise.all([link, target].map(setContext)));
      for (const { stderr } of results) expect(stderr).toContain('config.lock: file exists');
    });

    it('loses no entry with 20 concurrent writers, one of which is kubectl', async () => {
      const path = writeKubeconfigFile(buildKubeconfig('dev'));
      const hubNames = Array.from({ length: 19 }, (_, index) => `c${index}`);
      const addContext = () => runKubectl(path, ['config', 'set-context', 'by-kubectl', '--cluster=dev']);
      // kubectl reads before it locks, so a sync delays its release of the lock. On a busy machine no fixed delay is
      // long enough, so this clock sleeps until the kubectl that may have read the old file has exited.
      const firstAttempt = addContext();
      const clock = { ...systemClock, sleep: () => firstAttempt };

      await Promise.all(
        hubNames.map((name) =>
          syncClusters(path, [buildDirectCluster(name)], { url: `https://${name}.example.com`, clock }),
        ),
      );
      const { code, stderr } = await firstAttempt;
      if (code !== 0) {
        expect(stderr).toContain('config.lock: file exists');
        await addContext();
      }
      const expected = ['dev', 'by-kubectl', ...hubNames.map((name) => `fleetgate-${name}`)];
      expect(Object.keys((await viewWithKubectl(path)).contexts).sort()).toEqual(expected.sort());
    });
  });
});
