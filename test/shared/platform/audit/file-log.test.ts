import { appendFileSync, mkdirSync, readFileSync, renameSync, rmdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { openAuditFile } from '../../../../shared/platform/audit/file-log.ts';
import { formatTimestamp } from '../../../../shared/platform/clock/clock.ts';
import { createManualClock } from '../../../lab/manual-clock.ts';
import { generateText, SEEDED_RUNS } from '../../../lab/properties.ts';
import { createTempDirectory } from '../../../lab/temp-files.ts';
import { buildEvent, SPECIAL_PRINCIPAL, searchAllPages, searchRequestIds } from './helpers.ts';

const MINUTE_MS = 60_000;

const createAuditPath = () => join(createTempDirectory(), 'audit.jsonl');

function openTestFile({ path = createAuditPath(), clock = createManualClock() } = {}) {
  const audit = openAuditFile(path, clock);
  onTestFinished(audit.close);
  return { audit, path, clock };
}

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

test('writes JSON Lines to a private file, without a flush', async () => {
  const { audit, path, clock } = openTestFile();
  audit.recordEvent(buildEvent(1, { principal: SPECIAL_PRINCIPAL }));
  await expect.poll(() => readFileSync(path, 'utf8').split('\n')).toHaveLength(2);
  expect(JSON.parse(readFileSync(path, 'utf8'))).toMatchObject({
    principal: SPECIAL_PRINCIPAL,
    time: formatTimestamp(clock.now()),
  });
  expect(statSync(path).mode & 0o777).toBe(0o600);
});

test("a search matches only whole values of the filter's fields", async () => {
  const { audit } = openTestFile();
  audit.recordEvent(buildEvent(1, { principal: 'bob', cluster: 'a' }));
  audit.recordEvent(buildEvent(2, { principal: 'bobby', cluster: 'a', detail: { principal: 'bob' } }));
  audit.recordEvent(buildEvent(3, { principal: SPECIAL_PRINCIPAL, outcome: 'denied' }));
  audit.recordEvent(buildEvent(4, { principal: 'bob', cluster: 'b' }));
  expect(await searchRequestIds(audit, { principal: 'bob' })).toEqual([4, 1]);
  expect(await searchRequestIds(audit, { principal: 'bob', cluster: 'a' })).toEqual([1]);
  expect(await searchRequestIds(audit, { principal: SPECIAL_PRINCIPAL, outcome: 'denied' })).toEqual([3]);
});

test('a search pages through several blocks, newest first, and returns each record once', async () => {
  const { audit, clock } = openTestFile();
  const startTime = clock.now();
  const getRecordTime = (id) => formatTimestamp(startTime + id * MINUTE_MS);
  const ids = Array.from({ length: 20_000 }, (_, id) => id);
  for (const id of ids) {
    audit.recordEvent(buildEvent(id, { store: `s${id % 7}`, key: 'é'.repeat(id % 100) }));
    clock.advanceTime(MINUTE_MS);
  }

  const descendingIds = ids.toReversed();
  expect(await searchRequestIds(audit, { limit: 999 })).toEqual(descendingIds);
  const storeIds = descendingIds.filter((id) => id % 7 === 3);
  expect(await searchRequestIds(audit, { store: 's3', limit: 500 })).toEqual(storeIds);
  const timeRange = { since: getRecordTime(9000), until: getRecordTime(9002) };
  expect(await searchRequestIds(audit, timeRange)).toEqual([9002, 9001, 9000]);
  await expect(audit.searchRecords({ continue: 'x' })).rejects.toMatchObject({ code: 'Invalid' });
});

test('a search returns exactly the matching records, for any page size', async () => {
  const text = generateText('\n', '"', '\\', '}', '本', '\ud800', '"principal":"a"', '{"audit":1,');
  const eventFields = fc.record({ principal: fc.oneof(fc.constant('a'), text), reason: text });
  const pageSize = fc.integer({ min: 1, max: 5 });
  const property = fc.asyncProperty(fc.array(eventFields, { maxLength: 30 }), pageSize, async (events, limit) => {
    const audit = openAuditFile(createAuditPath());
    for (const fields of events) audit.recordEvent(buildEvent(1, fields));
    const records = await searchAllPages(audit, { principal: 'a', limit });
    await audit.close();

    const actualEvents = records.map(({ principal, reason }) => ({ principal, reason })).reverse();
    expect(actualEvents).toEqual(events.filter(({ principal }) => principal === 'a'));
  });
  await fc.assert(property, { ...SEEDED_RUNS, numRuns: 60 });
});

test('a line that a crash truncated does not corrupt another record', async () => {
  const { audit, path } = openTestFile();
  audit.recordEvent(buildEvent(1));
  await audit.close();
  appendFileSync(path, '{"audit":1,"time":"20');

  const { audit: reopenedAudit } = openTestFile({ path });
  reopenedAudit.recordEvent(buildEvent(2));
  expect(await searchRequestIds(reopenedAudit, {})).toEqual([2, 1]);
});

test('follows a rotation; while the path is unwritable, flush rejects and records go to the error log', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  const logError = vi.spyOn(console, 'error').mockImplementation(() => {});
  const { audit, path } = openTestFile();
  renameSync(path, `${path}.1`);
  mkdirSync(path);
  vi.advanceTimersByTime(1000);

  audit.recordEvent(buildEvent(1));
  await expect(audit.flush()).rejects.toMatchObject({ code: 'Unavailable' });
  expect(logError).toHaveBeenCalledWith(expect.stringContaining('"requestId":"1"'));

  rmdirSync(path);
  audit.recordEvent(buildEvent(2));
  await audit.flush();
  expect(await searchRequestIds(audit, {})).toEqual([2]);
});

test("truncates an oversized value, and retains the record's other fields", async () => {
  const { audit } = openTestFile();
  audit.recordEvent(buildEvent(1, { key: 'k'.repeat(3_000_000), principal: 'bob' }));
  expect((await audit.searchRecords({})).items).toMatchObject([{ key: `${'k'.repeat(1024)}…`, principal: 'bob' }]);
});
