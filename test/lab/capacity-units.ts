/** DynamoDB's published rules for capacity units. The emulators report none, or wrong ones. */
import type { DynamoCall, DynamoJson } from './dynamodb-protocol.ts';

const READ_UNIT_BYTES = 4096;
const WRITE_UNIT_BYTES = 1024;

const sumNumbers = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

function countNumberBytes(number: string): number {
  const significantDigits = number.replace(/\D/g, '').replace(/^0+|0+$/g, '');
  return Math.ceil(significantDigits.length / 2) + 1;
}

function countValueBytes(attribute: DynamoJson): number {
  const [type, value] = Object.entries(attribute)[0];
  if (type === 'S') return Buffer.byteLength(value);
  if (type === 'B') return Buffer.byteLength(value, 'base64');
  if (type === 'N') return countNumberBytes(value);
  if (type === 'L') return 3 + value.length + sumNumbers(value.map(countValueBytes));
  if (type === 'M') return 3 + Object.keys(value).length + countItemBytes(value);
  if (['SS', 'NS', 'BS'].includes(type)) {
    const memberType = type[0];
    return sumNumbers(value.map((member) => countValueBytes({ [memberType]: member })));
  }
  return 1;
}

export function countItemBytes(item: DynamoJson = {}): number {
  return sumNumbers(Object.entries(item).map(([name, value]) => Buffer.byteLength(name) + countValueBytes(value)));
}

/** A read that finds nothing costs as much as a read of the smallest item. */
function toReadUnits(byteCount: number, isConsistent: boolean): number {
  return Math.max(1, Math.ceil(byteCount / READ_UNIT_BYTES)) * (isConsistent ? 1 : 0.5);
}

function countBatchReadUnits(input: DynamoJson, output: DynamoJson): number {
  let readUnits = 0;
  for (const [tableName, { Keys, ConsistentRead }] of Object.entries<DynamoJson>(input.RequestItems)) {
    const items = output.Responses?.[tableName] ?? [];
    const processedCount = Keys.length - (output.UnprocessedKeys?.[tableName]?.Keys.length ?? 0);
    for (let index = 0; index < processedCount; index++) {
      readUnits += toReadUnits(countItemBytes(items[index]), ConsistentRead);
    }
  }
  return readUnits;
}

/** DynamoDB rounds up each item of a batch, but only the total of a query. */
export function countReadUnits({ operation, input }: DynamoCall, output: DynamoJson): number {
  const filterField = Object.keys(input).find((field) => /Projection|FilterExpression/.test(field));
  if (filterField) throw new Error(`${operation} has ${filterField}, which hides the bytes that DynamoDB charges for`);
  if (operation === 'GetItem') return toReadUnits(countItemBytes(output.Item), input.ConsistentRead);
  if (operation === 'Query' || operation === 'Scan') {
    return toReadUnits(sumNumbers((output.Items ?? []).map(countItemBytes)), input.ConsistentRead);
  }
  return operation === 'BatchGetItem' ? countBatchReadUnits(input, output) : 0;
}

/** DynamoDB charges a write by the larger of `oldItem` and `newItem`, even if its condition fails. */
export function countWriteUnits(oldItem: DynamoJson | undefined, newItem: DynamoJson | undefined): number {
  const byteCount = Math.max(countItemBytes(oldItem), countItemBytes(newItem));
  return Math.max(1, Math.ceil(byteCount / WRITE_UNIT_BYTES));
}
