import {
  CreateTableCommand,
  DeleteItemCommand,
  DescribeTableCommand,
  DynamoDBClient,
  PutItemCommand,
  paginateScan,
} from '@aws-sdk/client-dynamodb';

/** Simulates a global table with a replica in `replicaRegion`, so that a test controls the order of replication. */
export async function createReplication(aws, TableName, replicaRegion) {
  const homeClient = new DynamoDBClient(aws.clientConfig);
  const replicaClient = new DynamoDBClient({ ...aws.clientConfig, region: replicaRegion });
  const { Table } = await homeClient.send(new DescribeTableCommand({ TableName }));
  const { KeySchema, AttributeDefinitions } = Table;
  await replicaClient.send(
    new CreateTableCommand({ TableName, KeySchema, AttributeDefinitions, BillingMode: 'PAY_PER_REQUEST' }),
  );
  let previousItems = new Map();
  let lastSequenceNumber = 0;
  const appliedSequenceNumbers = new Map();

  /** Returns the changes to the home table since the previous call. A change without an `item` is a deletion. */
  async function captureChanges() {
    const currentItems = new Map();
    for await (const { Items } of paginateScan({ client: homeClient }, { TableName })) {
      for (const item of Items) currentItems.set(JSON.stringify({ pk: item.pk, sk: item.sk }), item);
    }
    const keys = [...new Set([...previousItems.keys(), ...currentItems.keys()])];
    const changedKeys = keys.filter((key) => previousItems.get(key)?.version.S !== currentItems.get(key)?.version.S);
    previousItems = currentItems;
    return changedKeys.map((key) => ({ key, item: currentItems.get(key), sequenceNumber: ++lastSequenceNumber }));
  }

  /** Applies one change to the replica. The last writer wins, as in DynamoDB. */
  async function applyChange({ key, item, sequenceNumber }) {
    if (appliedSequenceNumbers.get(key) > sequenceNumber) return;
    appliedSequenceNumbers.set(key, sequenceNumber);
    if (item) await replicaClient.send(new PutItemCommand({ TableName, Item: item }));
    else await replicaClient.send(new DeleteItemCommand({ TableName, Key: JSON.parse(key) }));
  }

  async function replicateChanges() {
    for (const change of await captureChanges()) await applyChange(change);
  }

  return { captureChanges, applyChange, replicateChanges };
}
