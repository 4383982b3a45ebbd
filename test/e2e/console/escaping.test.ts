import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { startTestHub } from '../../lab/hub.ts';
import { runProcess } from '../../lab/processes.ts';
import { getProgramPath, isToolMissing } from '../../lab/programs.ts';
import { buildClusterRoleBinding, buildUser } from '../../lab/rbac-objects.ts';
import { createTempDirectory } from '../../lab/temp-files.ts';
import { startTokenIssuer } from '../../lab/token-issuer.ts';
import { copyText, downloadFile, findAccessibilityViolations, signInWithToken, startBrowser } from './browser.ts';
import { buildClusterManifest, buildSnapshot } from './manifests.ts';

const MARKUP = '<img src=x onerror=alert(1)><script>alert(2)</script>';
const NAMES_WITH_METACHARACTERS = [MARKUP, '=1+1', `O'Brien "the admin", $(echo x) \`echo y\` \\`, '@SUM(A1);=2'];
const NAMES = [...NAMES_WITH_METACHARACTERS, 'w'.repeat(240)];

/** Python parses the file, so that the test does not depend on the library that wrote it. */
async function readCsvColumn(path, columnName) {
  const script =
    'import csv,json,sys; print(json.dumps(list(csv.DictReader(open(sys.argv[1], encoding="utf-8-sig", newline="")))))';
  const { stdout } = await runProcess(getProgramPath('python'), ['-c', script, path]);
  return JSON.parse(stdout).map((row) => row[columnName]);
}

/** A spreadsheet evaluates a cell that starts with `=` or `@`, and may split cells at `;`. */
function escapeFormulas(name) {
  return name.replace(/(?<=^|;)[=@]/g, "'$&");
}

describe.skipIf(isToolMissing('chromium', 'aws'))('names that contain markup, quotes or a formula', () => {
  let issuer, hub, browser;

  beforeAll(async () => {
    [issuer, hub, browser] = await Promise.all([
      startTokenIssuer(),
      startTestHub({ admin: ['corp:group:platform'] }),
      startBrowser(),
    ]);
    const clusters = NAMES.map((displayName, index) => buildClusterManifest(`c${index}`, { displayName }));
    await hub.admin.apply([issuer.buildManifest('corp'), ...clusters]);
    for (const [index, name] of NAMES.entries()) {
      const binding = buildClusterRoleBinding(name, 'edit', [buildUser(`oidc:${name}`)]);
      await hub.admin.putSnapshot(`c${index}`, buildSnapshot([binding]));
      await hub.admin.createCredential({ user: name, description: name });
    }
  });

  afterEach(() => browser.closeTabs());

  afterAll(() => Promise.all([browser?.stop(), hub?.stop(), issuer?.stop()]));

  /** Opens a tab at `route` as an admin whose username is `MARKUP`. */
  async function openAsAdmin(route) {
    const tab = await browser.openTab();
    const token = await issuer.signToken({ sub: MARKUP, groups: ['platform', MARKUP] });
    await signInWithToken(tab.page, `${hub.url}/#/${route}`, token);
    return tab;
  }

  /** Sends a review as each name, so that each is a principal on the first page of the audit trail. */
  async function createAuditRecords() {
    for (const name of NAMES) await hub.createClient(await issuer.signToken({ sub: name })).clusters();
  }

  test.each(['', 'clusters', 'accounts', 'who-can?verb=get&resource=secrets', 'audit'])(
    'are rendered as text on /%s',
    async (route) => {
      await createAuditRecords();
      const { page, pageErrors } = await openAsAdmin(route);
      for (const name of NAMES) await page.getByRole('table').getByText(name, { exact: true }).first().waitFor();
      expect(await page.locator('body img, body script').count()).toBe(0);
      expect(await findAccessibilityViolations(page)).toEqual([]);
      expect(pageErrors).toEqual([]);
    },
  );

  test('are escaped in a CSV export, and unchanged in a JSON export', async () => {
    await createAuditRecords();
    const { page } = await openAsAdmin('who-can?verb=get&resource=secrets&kind=User');
    const csvFile = await downloadFile(page, 'Export CSV');
    expect(await readCsvColumn(csvFile.path, 'name')).toEqual(NAMES.map(escapeFormulas));
    const jsonFile = await downloadFile(page, 'Export JSON');
    expect(JSON.parse(jsonFile.text).items.map(({ name }) => name)).toEqual(NAMES);

    await page.goto(`${hub.url}/#/audit?action=review`);
    const auditFile = await downloadFile(page, /^Export \d+ records/);
    expect(await readCsvColumn(auditFile.path, 'principal')).toEqual(expect.arrayContaining(NAMES.map(escapeFormulas)));
  });

  test.each([...NAMES_WITH_METACHARACTERS, '--quiet'])(
    'are one argument each in a copied command: %s',
    async (name) => {
      const { page } = await openAsAdmin(`?${new URLSearchParams({ verb: name, resource: '*', namespace: name })}`);
      const command = await copyText(page, 'this question as a command');
      const { stdout } = await runProcess('sh', ['-c', `fleetgate() { printf '%s\\n' "$@"; }; ${command}`], {
        cwd: createTempDirectory(),
      });
      const expectedArguments = name.startsWith('-') ? ['-n', name, '--', name, '*'] : [name, '*', '-n', name];
      expect(stdout.split('\n')).toEqual(['can-i', ...expectedArguments, '']);
    },
  );

  test("cannot be inserted as HTML even by the page's own script, because it requires Trusted Types", async () => {
    const { page } = await openAsAdmin('');
    await expect(
      page.evaluate((markup) => document.body.insertAdjacentHTML('beforeend', markup), MARKUP),
    ).rejects.toThrow('TrustedHTML');
  });
});
