import { DeleteEventSourceMappingCommand, LambdaClient, ListEventSourceMappingsCommand } from '@aws-sdk/client-lambda';
import {
  CreateQueueCommand,
  DeleteMessageCommand,
  DeleteQueueCommand,
  GetQueueAttributesCommand,
  PurgeQueueCommand,
  ReceiveMessageCommand,
  SendMessageCommand,
  SQSClient,
} from '@aws-sdk/client-sqs';
import { buildQueueEvent } from './events.ts';

async function deleteEventSourceMappings(aws, FunctionName) {
  const client = new LambdaClient(aws.clientConfig);
  const { EventSourceMappings } = await client.send(new ListEventSourceMappingsCommand({ FunctionName }));
  for (const { UUID } of EventSourceMappings) await client.send(new DeleteEventSourceMappingCommand({ UUID }));
}

async function recreateQueue(sqs, QueueUrl) {
  const AttributeNames = ['VisibilityTimeout', 'MessageRetentionPeriod', 'RedrivePolicy'];
  const { Attributes } = await sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames }));
  await sqs.send(new DeleteQueueCommand({ QueueUrl }));
  await sqs.send(new CreateQueueCommand({ QueueName: QueueUrl.split('/').at(-1), Attributes }));
}

/** Replaces the deployed event source `mapping` with a poller that invokes the function `consumer` on demand. */
export async function createQueuePoller(aws, { queueUrl: QueueUrl, mapping, consumer }) {
  const sqs = new SQSClient(aws.clientConfig);
  await deleteEventSourceMappings(aws, mapping.FunctionName);
  // moto keeps delivering to a deleted mapping, and each SendMessage then fails without Docker. A new queue has none.
  await recreateQueue(sqs, QueueUrl);

  async function receiveBatch() {
    const { Messages } = await sqs.send(
      new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: mapping.BatchSize }),
    );
    return Messages ?? [];
  }

  /** Delivers the visible messages in batches, deletes all but the failed ones, and returns their bodies. */
  async function drainMessages() {
    const result = { succeeded: [], failed: [] };
    while (true) {
      const messages = await receiveBatch();
      if (messages.length === 0) return result;
      const { batchItemFailures } = await consumer.invoke(buildQueueEvent(messages));
      for (const { MessageId, ReceiptHandle, Body } of messages) {
        if (batchItemFailures.some(({ itemIdentifier }) => itemIdentifier === MessageId)) {
          result.failed.push(Body);
        } else {
          result.succeeded.push(Body);
          await sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
        }
      }
    }
  }

  return {
    drainMessages,
    sendMessage: (MessageBody) => sqs.send(new SendMessageCommand({ QueueUrl, MessageBody })),
    /** Also deletes failed messages, which would otherwise reappear after the visibility timeout. */
    purgeMessages: () => sqs.send(new PurgeQueueCommand({ QueueUrl })),
  };
}
