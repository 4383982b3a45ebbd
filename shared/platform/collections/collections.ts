/** Splits `items` into consecutive lists of at most `chunkSize` items. */
export function splitIntoChunks<T>(items: readonly T[], chunkSize: number): T[][] {
  const chunkCount = Math.ceil(items.length / chunkSize);
  return Array.from({ length: chunkCount }, (_, index) => items.slice(index * chunkSize, (index + 1) * chunkSize));
}

/** Groups `items` by key, like `Map.groupBy`, which Node 20 does not have. */
export function groupBy<T, K>(items: Iterable<T>, getKey: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = getKey(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
