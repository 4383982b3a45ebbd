import { gzipSync } from 'node:zlib';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { serveHub, startTestHub } from '../../lab/hub.ts';
import { startOpenIdProvider } from '../../lab/openid-provider.ts';
import { isToolMissing } from '../../lab/programs.ts';
import {
  fillFields,
  findAccessibilityViolations,
  getButton,
  getRow,
  goToSection,
  readSession,
  signIn,
  signInWithToken,
  startBrowser,
} from './browser.ts';

function writeSession(page, session) {
  return page.evaluate((json) => sessionStorage.setItem('fleetgate.session', json), JSON.stringify(session));
}

describe.skipIf(isToolMissing('chromium'))('signing in to the console', () => {
  let provider, hub, demoHub, browser;

  beforeAll(async () => {
    [provider, hub, demoHub, browser] = await Promise.all([
      startOpenIdProvider({ accessTokenAudience: 'hub-api' }),
      startTestHub({ admin: ['corp:user:carol'] }),
      serveHub(['--demo']),
      startBrowser(),
    ]);
    await applyIssuer();
  });

  afterEach(() => browser.closeTabs());

  afterAll(() => Promise.all([browser?.stop(), hub?.stop(), demoHub?.stop(), provider?.stop()]));

  async function applyIssuer(spec = {}) {
    await hub.admin.apply([provider.buildManifest('corp', spec)]);
  }

  async function openSignedInPage() {
    const { page } = await browser.openTab();
    await signIn(page, 'carol', hub.url);
    await page.getByText('You cannot reach any cluster yet').waitFor();
    return page;
  }

  test('the demo signs in with one click, and its first two pages load under 100 KB of gzipped files', async () => {
    const { page, pageErrors, requestUrls } = await browser.openTab();
    await page.goto(demoHub.url);
    await getButton(page, 'Sign in with demo').click();
    await getRow(page, 'prod-eu').waitFor();
    await goToSection(page, 'Clusters');
    await getRow(page, 'Build farm').getByText('Ready').waitFor();

    const requestPaths = new Set(requestUrls.map(({ pathname }) => pathname));
    const filePaths = [...requestPaths].filter((path) => path === '/' || path.startsWith('/assets/'));
    let gzippedBytes = 0;
    for (const path of filePaths) {
      const response = await fetch(demoHub.url + path);
      gzippedBytes += gzipSync(await response.arrayBuffer()).length;
    }
    expect(gzippedBytes).toBeGreaterThan(20_000);
    expect(gzippedBytes).toBeLessThan(100_000);
    expect(new Set(requestUrls.map(({ origin }) => origin))).toEqual(new Set([demoHub.url]));
    expect(pageErrors).toEqual([]);
  });

  test('the demo signs in as another account, and with the host name localhost', async () => {
    const { page, pageErrors } = await browser.openTab();
    await page.goto(demoHub.url.replace('127.0.0.1', 'localhost'));
    await getButton(page, 'Use another demo account').click();
    await page.getByRole('link', { name: 'bob@example.com' }).waitFor();
    expect(await findAccessibilityViolations(page)).toEqual([]);
    await page.getByRole('link', { name: 'bob@example.com' }).click();
    await getRow(page, 'prod-us').waitFor();
    expect(await getRow(page, 'prod-eu').count()).toBe(0);
    expect(pageErrors).toEqual([]);
  });

  test("the issuer's access_denied is shown, and a callback with an unknown state is rejected", async () => {
    const { page } = await browser.openTab();
    await page.goto(hub.url);
    await getButton(page, 'Sign in with corp').click();
    await getButton(page, 'Deny').click();
    await page.getByRole('alert').getByText('access_denied').waitFor();

    await page.goto(`${hub.url}/?code=forged&state=forged`);
    await page.getByRole('alert').getByText('did not start in this tab').waitFor();
    expect(page.url()).toBe(`${hub.url}/`);
    expect(await readSession(page)).toBeNull();
  });

  test('concurrent requests share one token renewal, and signing out revokes the refresh token', async () => {
    const page = await openSignedInPage();
    const { token, renewal } = await readSession(page);
    await writeSession(page, { token, renewal: { ...renewal, dueAt: 0 } });
    const earlierGrantCount = provider.grantsServed.length;
    await goToSection(page, 'Accounts');
    await page.getByText('No credentials').waitFor();
    await page.getByText('No account is disabled').waitFor();
    expect(provider.grantsServed.slice(earlierGrantCount)).toEqual(['refresh_token']);

    const { refreshToken } = (await readSession(page)).renewal;
    expect(await provider.provider.RefreshToken.find(refreshToken)).toBeDefined();
    await getButton(page, 'Sign out').click();
    await getButton(page, 'Sign in with corp').waitFor();
    expect(await readSession(page)).toBeNull();
    expect(await provider.provider.RefreshToken.find(refreshToken)).toBeUndefined();
  });

  test('after a session expires, signing in again returns to the same page', async () => {
    const page = await openSignedInPage();
    const { renewal } = await readSession(page);
    await writeSession(page, { token: 'expired', renewal: { ...renewal, refreshToken: 'revoked', dueAt: 0 } });
    await goToSection(page, 'Grants');
    await page.getByText('Your session has ended').waitFor();
    await signIn(page, 'carol');
    await page.getByText('No grants yet').waitFor();
  });

  test("the admin token signs in, and an invalid token shows the hub's error", async () => {
    const { page } = await browser.openTab();
    await page.goto(hub.url);
    await page.getByText('Use a token').click();
    await fillFields(page, { Token: 'wrong' });
    await getButton(page, 'Continue').click();
    await page.getByRole('alert').getByText(/token/).waitFor();

    await signInWithToken(page, hub.url, ` ${hub.adminToken} `);
    await page.getByText('The admin token reaches no cluster').waitFor();
    await goToSection(page, 'Clusters');
    await getButton(page, 'Register cluster').waitFor();
  });

  test('the session uses the access token if the Issuer has tokenType access', async () => {
    onTestFinished(() => applyIssuer());
    await applyIssuer({ tokenType: 'access', audiences: ['hub-api'] });
    const { token } = await readSession(await openSignedInPage());
    expect(await hub.createClient(token).whoami()).toMatchObject({ username: 'carol', role: 'admin' });
  });
});
