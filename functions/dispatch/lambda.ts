import { SendMessageBatchCommand, SQSClient } from '@aws-sdk/client-sqs';
import pMap from 'p-map';
import { findDueClusters } from '../../shared/domain/clusters/due-clusters.ts';
import type { SyncRequest } from '../../shared/domain/clusters/sync-request.ts';
import { splitIntoChunks } from '../../shared/platform/collections/collections.ts';
import { createMetricWriter, openTable } from '../../shared/platform/lambda/services.ts';
import { getSetting } from '../../shared/platform/lambda/settings.ts';

/** The function runs every minute, and queues the clusters that fall due within half of that. */
const LOOKAHEAD_MS = 30_000;
const MESSAGES_PER_BATCH = 10;
const SEND_CONCURRENCY = 16;
const SEND_TIMEOUT_MS = 10_000;

const table = openTable();
const writeMetrics = createMetricWriter('dispatch');
const QueueUrl = getSetting('queueUrl');
// By default, the SDK prefers the queue's host to the endpoint of an emulator.
const sqs = new SQSClient({ useQueueUrlAsEndpoint: false });

async function sendBatch(messages: { MessageBody: string; MessageGroupId?: string }[]): Promise<void> {
  const Entries = messages.map((message, index) => ({ Id: String(index), ...message }));
  const command = new SendMessageBatchCommand({ QueueUrl, Entries });
  const { Failed = [] } = await sqs.send(command, { abortSignal: AbortSignal.timeout(SEND_TIMEOUT_MS) });
  if (Failed[0]) throw new Error(`the queue rejected ${Failed.length} messages: ${Failed[0].Code}`);
}

/** A cluster that could not be queued is still due at the next invocation. */
export async function handler(): Promise<void> {
  const dueBy = table.clock.now() + LOOKAHEAD_MS;
  const { due, failing, clusterCount, staleCount } = await findDueClusters(table, { dueBy });
  const messages = due.map((cluster) => ({
    MessageBody: JSON.stringify({ task: 'scheduled', cluster, dueBy } satisfies SyncRequest),
    // SQS serves a group last once it has many messages in flight, so unreachable clusters cannot starve the others.
    MessageGroupId: failing.has(cluster) ? 'failing' : undefined,
  }));
  const batches = splitIntoChunks(messages, MESSAGES_PER_BATCH);
  await pMap(batches, sendBatch, { concurrency: SEND_CONCURRENCY, stopOnError: false });
  writeMetrics?.({ Clusters: clusterCount, DueClusters: due.length, StaleClusters: staleCount });
}
