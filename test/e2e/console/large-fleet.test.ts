import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startTestHub } from '../../lab/hub.ts';
import { isToolMissing } from '../../lab/programs.ts';
import { fillFields, getButton, getRow, signInWithToken, startBrowser } from './browser.ts';
import { buildClusterManifest } from './manifests.ts';

describe.skipIf(isToolMissing('chromium'))('a cluster list of more than one page', () => {
  let hub, browser;

  beforeAll(async () => {
    [hub, browser] = await Promise.all([startTestHub(), startBrowser()]);
    await hub.admin.apply(
      Array.from({ length: 300 }, (_, index) => buildClusterManifest(`shop-${1000 + index}`, { identities: [] })),
    );
  });

  afterAll(() => Promise.all([browser?.stop(), hub?.stop()]));

  test('is searchable after the first page has loaded, and shows counts only after the last', async () => {
    const { page } = await browser.openTab();
    let unblockLaterPages;
    const laterPagesUnblocked = new Promise((resolve) => {
      unblockLaterPages = resolve;
    });
    await page.route(/continue=/, async (route) => {
      await laterPagesUnblocked;
      await route.continue();
    });
    await signInWithToken(page, `${hub.url}/#/clusters`, hub.adminToken);

    await page.getByText('Still loading: 100 read so far').waitFor();
    expect(await page.locator('tbody tr').count()).toBe(50);
    expect(await getButton(page, /^All/).textContent()).toBe('All…');
    await fillFields(page, { 'Search clusters': 'shop-129' });
    await getRow(page, 'shop-1299').waitFor();

    unblockLaterPages();
    await getButton(page, 'All 300').waitFor();
    expect(await page.locator('tbody tr').count()).toBe(10);
    await fillFields(page, { 'Search clusters': '' });
    await getButton(page, 'Show more').click();
    await page.getByText('Showing 250 of 300').waitFor();
  });
});
