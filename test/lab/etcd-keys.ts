/** Reads and writes etcd through its JSON gateway, which encodes keys and values in base64. */
import { sendRequestExpectingOk } from './request.ts';

export interface EtcdStorage {
  etcdUrl: string;
  /** The API server's `--etcd-prefix`. The functions below take and return keys that are relative to it. */
  etcdPrefix: string;
}

function encodeKey({ etcdPrefix }: EtcdStorage, key: string): string {
  return Buffer.from(`${etcdPrefix}/${key}`).toString('base64');
}

/** Returns the value of every key, in base64. */
export async function readAllKeys(storage: EtcdStorage): Promise<Map<string, string>> {
  // `0` is the character after `/`, so the range holds exactly the keys under the prefix.
  const body = { key: encodeKey(storage, ''), range_end: btoa(`${storage.etcdPrefix}0`) };
  const { kvs = [] } = await sendRequestExpectingOk(`${storage.etcdUrl}/v3/kv/range`, { body });
  const valuesByKey = new Map<string, string>();
  for (const { key, value } of kvs) {
    const absoluteKey = Buffer.from(key, 'base64').toString();
    valuesByKey.set(absoluteKey.slice(`${storage.etcdPrefix}/`.length), value);
  }
  return valuesByKey;
}

export async function putKey(storage: EtcdStorage, key: string, base64Value: string): Promise<void> {
  const body = { key: encodeKey(storage, key), value: base64Value };
  await sendRequestExpectingOk(`${storage.etcdUrl}/v3/kv/put`, { body });
}

export async function deleteKey(storage: EtcdStorage, key: string): Promise<void> {
  await sendRequestExpectingOk(`${storage.etcdUrl}/v3/kv/deleterange`, { body: { key: encodeKey(storage, key) } });
}
