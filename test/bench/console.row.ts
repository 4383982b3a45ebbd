import assert from 'node:assert';
import { fillFields, signInWithToken, startBrowser } from '../e2e/console/browser.ts';
import { createCa } from '../lab/certificates.ts';
import { serveHub } from '../lab/hub.ts';
import { generateFleet } from './harness/fleet.ts';
import type { BenchRow } from './harness/row.ts';
import { computeMedian } from './harness/timing.ts';

const ITERATION_COUNT = 5;
const BASELINE_CLUSTER_COUNT = 100;

/**
 * Returns the milliseconds from the start of the navigation until the element `selector` contains `text`. The page
 * checks on each frame and reads its own clock, because a locator retries with a growing delay.
 */
async function measureTimeUntilText(page, selector: string, text: string): Promise<number> {
  const handle = await page.waitForFunction(
    ({ selector, text }) => document.querySelector(selector)?.textContent.includes(text) && performance.now(),
    { selector, text },
  );
  return handle.jsonValue();
}

/** Reloads the list of clusters, and returns the milliseconds from the reload until each result is shown. */
async function measurePageLoad(page, lastClusterName: string, clusterCount: number) {
  await page.reload({ waitUntil: 'commit' });
  const firstRowsMs = await measureTimeUntilText(page, 'tbody tr', 'cluster-00000');
  await fillFields(page, { 'Search clusters': lastClusterName });
  const searchResultMs = await measureTimeUntilText(page, 'tbody tr', lastClusterName);
  const totalCountMs = await measureTimeUntilText(page, '.health-summary b', clusterCount.toLocaleString('en'));
  await fillFields(page, { 'Search clusters': '' });
  return { firstRowsMs, searchResultMs, totalCountMs };
}

/** Returns the compressed size of the document and the assets that `page` has loaded. */
function measureAssetBytes(page): Promise<number> {
  return page.evaluate(() =>
    performance
      .getEntries()
      .filter(({ name }) => !name.includes('/api/'))
      .reduce((sum, { encodedBodySize = 0 }) => sum + encodedBodySize, 0),
  );
}

export default {
  title: "The console's list of clusters, in Chromium",
  async run({ seed, clusters, reportResult, logProgress, deferCleanup }) {
    assert(clusters >= BASELINE_CLUSTER_COUNT, `--clusters must be ${BASELINE_CLUSTER_COUNT} or more`);
    const fleet = generateFleet({ seed, clusters });
    const [hub, browser, { cert }] = await Promise.all([serveHub(), startBrowser(), createCa({ rsa: true })]);
    deferCleanup(hub.stop);
    deferCleanup(browser.stop);
    const { page } = await browser.openTab();
    await signInWithToken(page, `${hub.url}/#/clusters`, hub.adminToken);
    const devTools = await page.context().newCDPSession(page);
    await devTools.send('Network.enable');
    await devTools.send('Network.setCacheDisabled', { cacheDisabled: true });

    /** Registers the first `clusterCount` clusters of the fleet, and returns the median of each duration. */
    async function measureFleet(clusterCount: number) {
      logProgress(`registering ${clusterCount} clusters`);
      const manifests = Array.from({ length: clusterCount }, (_, index) => fleet.buildCluster(index).manifest);
      await hub.admin.apply(manifests.map((manifest) => ({ ...manifest, spec: { ...manifest.spec, caBundle: cert } })));
      const lastClusterName = fleet.buildCluster(clusterCount - 1).name;
      const samples = [];
      for (let iteration = 0; iteration < ITERATION_COUNT; iteration++) {
        samples.push(await measurePageLoad(page, lastClusterName, clusterCount));
      }
      return {
        firstRowsMs: computeMedian(samples.map((sample) => sample.firstRowsMs)),
        searchResultMs: computeMedian(samples.map((sample) => sample.searchResultMs)),
        totalCountMs: computeMedian(samples.map((sample) => sample.totalCountMs)),
      };
    }

    const smallFleet = await measureFleet(BASELINE_CLUSTER_COUNT);
    const { firstRowsMs, searchResultMs, totalCountMs } = await measureFleet(clusters);
    const target = { atMost: 1000 };
    reportResult({ label: 'First rows', value: firstRowsMs, unit: 'ms', target });
    reportResult({ label: 'The last cluster found by its id', value: searchResultMs, unit: 'ms', target });
    reportResult({ label: 'The whole fleet counted', value: totalCountMs, unit: 'ms' });
    const baseline = { name: `at ${BASELINE_CLUSTER_COUNT} clusters`, value: smallFleet.firstRowsMs };
    reportResult({ label: 'First rows', value: firstRowsMs, unit: 'ms', baseline });

    const assetBytes = await measureAssetBytes(page);
    reportResult({ label: 'Its files, as sent', value: assetBytes / 1000, unit: 'KB', target: { atMost: 100 } });
  },
} satisfies BenchRow;
