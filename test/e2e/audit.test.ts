import { afterAll, beforeAll, expect, test } from 'vitest';
import { startTestHub } from '../lab/hub.ts';
import { sendRequest } from '../lab/request.ts';
import { startTokenIssuer } from '../lab/token-issuer.ts';

/** This username contains a terminal escape sequence, a newline and a query parameter. */
const UNSAFE_USERNAME = 'eve\u001b[2J\n&outcome=denied';

let issuer;
let hub;
let aliceToken;
let auditorToken;

// The audit trail gets four review records here. No test adds another, since the tests count them.
beforeAll(async () => {
  issuer = await startTokenIssuer();
  hub = await startTestHub({ auditor: ['corp:user:carol'] });
  aliceToken = await issuer.signToken({ sub: 'alice' });
  auditorToken = await issuer.signToken({ sub: 'carol' });
  const unsafeUserToken = await issuer.signToken({ sub: UNSAFE_USERNAME });

  await hub.admin.apply([issuer.buildManifest()]);
  for (const token of [aliceToken, aliceToken, aliceToken, unsafeUserToken]) await hub.createClient(token).review();
});

afterAll(() => Promise.all([hub?.stop(), issuer?.stop()]));

async function searchAudit(...flags) {
  const { stdout } = await hub.runCli(['audit', '-o', 'json', ...flags], { token: auditorToken });
  return JSON.parse(stdout);
}

test('an auditor may search, and a denied search is itself audited', async () => {
  await expect(hub.createClient(aliceToken).auditPage()).rejects.toMatchObject({ code: 'Forbidden' });
  expect(await searchAudit('--principal=alice', '--outcome=denied')).toMatchObject([
    { action: 'audit.search', issuer: 'corp' },
  ]);
});

test('the API returns pages of records, newest first', async () => {
  const filter = { action: 'review', limit: 3 };
  const firstPage = await hub.admin.auditPage(filter);
  const secondPage = await hub.admin.auditPage({ ...filter, continue: firstPage.metadata.continue });
  expect(firstPage.items.map(({ principal }) => principal)).toEqual([UNSAFE_USERNAME, 'alice', 'alice']);
  expect(secondPage.items.map(({ principal }) => principal)).toEqual(['alice']);
});

test.each(['principle=alice', 'since=yesterday', 'outcome=ok', 'limit=-1', 'continue=x'])(
  'the query %s is rejected with 400, and the message names the parameter',
  async (query) => {
    const parameterName = query.split('=')[0];
    const { status, body } = await sendRequest(`${hub.url}/api/audit?${query}`, { token: auditorToken });
    expect(status).toBe(400);
    expect(body.message).toContain(parameterName);
  },
);

test('--since and --until accept a duration or a date', async () => {
  const [newestRecord] = await searchAudit('--action=review', '--limit=1');
  const newestDate = newestRecord.time.slice(0, 10);
  expect(await searchAudit('--action=review', '--since=1h')).toHaveLength(4);
  expect(await searchAudit('--action=review', '--until=1h')).toHaveLength(0);
  expect(await searchAudit('--action=review', '--until', newestDate)).toHaveLength(4);
});

test.each(['2027-03-01T09:00', '2027-02-30', '03/01/2027'])('--since rejects %s', async (invalidTime) => {
  const { stderr } = await hub.runCli(['audit', '--since', invalidTime]);
  expect(stderr).toContain('It must be a duration');
});

test('a username is escaped in the query and on the terminal', async () => {
  const { stdout } = await hub.runCli(['audit', '--principal', UNSAFE_USERNAME]);
  expect(stdout.trim().split('\n')).toEqual([
    expect.stringMatching(/^TIME/),
    expect.stringContaining('eve\\u001b[2J\\u000a&'),
  ]);
});

test('a complete export contains no token', async () => {
  const { stdout } = await hub.runCli(['audit', '--limit=0', '-o', 'jsonl']);
  const oldestRecord = JSON.parse(stdout.trim().split('\n').at(-1));
  expect(oldestRecord.reference).toContain('corp');
  for (const token of [aliceToken, hub.adminToken]) expect(stdout).not.toContain(token.slice(-20));
});
