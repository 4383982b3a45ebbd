import type { Key } from '../../platform/table/item.ts';
import type { KindStorage } from './kind.ts';

export function buildKindPartition({ keyClass, kind }: KindStorage): string {
  return `${keyClass}#${kind}`;
}

/** The key of a ResourceRecord. `name` is the resource's qualified name. */
export function buildResourceKey(kind: KindStorage, name: string): Key {
  return { pk: buildKindPartition(kind), sk: name };
}
