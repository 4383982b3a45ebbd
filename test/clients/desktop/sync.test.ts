import { existsSync, readdirSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { describe, expect, it } from 'vitest';
import { systemClock } from '../../../shared/platform/clock/clock.ts';
import { buildDirectCluster, buildReview, syncClusters } from './fake-hub.ts';
import { buildKubeconfig, HAND_WRITTEN_KUBECONFIG, readText, writeKubeconfigFile } from './kubeconfigs.ts';

describe('syncKubeconfig', () => {
  it.each(['\n', '\r\n'])('only adds lines to a hand-written file, with its line ending %j', async (lineEnding) => {
    const originalText = HAND_WRITTEN_KUBECONFIG.replaceAll('\n', lineEnding);
    const path = writeKubeconfigFile(originalText);
    await syncClusters(path, [buildDirectCluster('a')]);
    expect(new Set(readText(path).match(/\r?\n/g))).toEqual(new Set([lineEnding]));
    await syncClusters(path, []);
    expect(readText(path)).toBe(originalText);
  });

  it('rejects a file that is not UTF-8, because writing it would lose bytes', async () => {
    const path = writeKubeconfigFile(Buffer.from('# Jörg\n', 'latin1'));
    await expect(syncClusters(path, [])).rejects.toThrow('is not UTF-8');
  });

  it.each([
    { selector: 'KUBECONFIG alone', isExplicit: false },
    { selector: '--kubeconfig', isExplicit: true },
  ])('rejects a name that a later file on KUBECONFIG has, with $selector', async ({ isExplicit }) => {
    const firstPath = writeKubeconfigFile(HAND_WRITTEN_KUBECONFIG);
    const secondPath = writeKubeconfigFile(buildKubeconfig('fleetgate-x'));
    const searchPath = [firstPath, '', secondPath].join(delimiter);
    const clusters = [buildDirectCluster('w'), buildDirectCluster('x')];

    const pendingSync = syncClusters(searchPath, clusters, { kubeconfig: isExplicit ? firstPath : undefined });
    await expect(pendingSync).rejects.toThrow(`${secondPath} already has a cluster named "fleetgate-x"`);
    expect(readText(firstPath)).toBe(HAND_WRITTEN_KUBECONFIG);
    expect(readText(secondPath)).toBe(buildKubeconfig('fleetgate-x'));
    expect(readdirSync(dirname(firstPath))).toEqual(['config']);
  });

  it('delays the release of the lock after its write', async () => {
    const path = writeKubeconfigFile();
    const statesDuringSleep = [];
    const sleep = async () => statesDuringSleep.push({ text: readText(path), isLocked: existsSync(`${path}.lock`) });
    await syncClusters(path, [buildDirectCluster('a')], { clock: { ...systemClock, sleep } });
    expect(statesDuringSleep).toEqual([{ text: expect.stringContaining('fleetgate-a'), isLocked: true }]);
  });

  it.each([
    {
      condition: 'a later page fails',
      review: async (spec) => (spec.continue ? Promise.reject(new Error('down')) : buildReview([], { continue: 'x' })),
      message: 'down',
    },
    {
      condition: 'the response is not a review',
      review: async () => ({ metadata: {}, status: { user: { issuer: 'corp' } } }),
      message: 'status.clusters: is required',
    },
    {
      condition: 'a CA is not base64',
      review: async () => buildReview([buildDirectCluster('b', { certificateAuthorityData: 'abc' })]),
      message: 'must be base64',
    },
    {
      condition: 'a name is not an id',
      review: async () => buildReview([buildDirectCluster('a.proxy', { endpoint: 'https://b' })]),
      message: "must be a cluster's id",
    },
  ])('leaves the file unchanged when $condition', async ({ review, message }) => {
    const path = writeKubeconfigFile();
    const { text } = await syncClusters(path, [buildDirectCluster('a')]);
    await expect(syncClusters(path, [], { review })).rejects.toThrow(message);
    expect(readText(path)).toBe(text);
  });
});
