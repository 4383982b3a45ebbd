import { PassThrough } from 'node:stream';
import { CloudWatchLogs } from '@aws-sdk/client-cloudwatch-logs';
import { expect, onTestFinished, test } from 'vitest';
import { createCloudWatchAuditReader } from '../../../../shared/platform/audit/cloudwatch-reader.ts';
import { createStdoutAuditLog } from '../../../../shared/platform/audit/stdout-log.ts';
import { formatTimestamp } from '../../../../shared/platform/clock/clock.ts';
import { isAwsEmulatorMissing, startAws } from '../../../lab/aws.ts';
import { buildEvent, SPECIAL_PRINCIPAL, searchRequestIds } from './helpers.ts';

test.skipIf(isAwsEmulatorMissing())("finds the audit records among the functions' other output", async () => {
  const aws = await startAws();
  onTestFinished(aws.stop);
  const output = new PassThrough();
  const audit = createStdoutAuditLog(output);
  for (const id of [1, 2, 3, 4, 5])
    audit.recordEvent(buildEvent(id, { principal: id % 2 ? 'bob' : SPECIAL_PRINCIPAL }));
  const lines = ['START RequestId: 1', ...output.read().toString().trim().split('\n'), '{"principal":"bob"}'];

  const client = new CloudWatchLogs(aws.clientConfig);
  const stream = { logGroupName: `audit-${crypto.randomUUID()}`, logStreamName: 'review' };
  await client.createLogGroup(stream);
  await client.createLogStream(stream);
  await client.putLogEvents({ ...stream, logEvents: lines.map((message) => ({ message, timestamp: Date.now() })) });

  const reader = createCloudWatchAuditReader(client, stream.logGroupName);
  // The emulators ignore the direction of a search, so the test sorts the results.
  expect((await searchRequestIds(reader, { principal: 'bob', limit: 2 })).sort()).toEqual([1, 3, 5]);
  expect((await searchRequestIds(reader, { principal: SPECIAL_PRINCIPAL })).sort()).toEqual([2, 4]);
  expect(await searchRequestIds(reader, { until: formatTimestamp(Date.now() - 30_000) })).toEqual([]);
  await expect(createCloudWatchAuditReader(client, 'absent').searchRecords({})).rejects.toMatchObject({
    code: 'Unavailable',
  });
});
