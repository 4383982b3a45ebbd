import { createHash } from 'node:crypto';

/** Creates a seeded random generator. Each distinct list of `seeds` gives an independent sequence. */
export function createRandom(...seeds: (number | string)[]) {
  let block = Buffer.alloc(0);
  let blockCount = 0;

  function generateInteger(exclusiveMax: number): number {
    if (block.length === 0) block = createHash('sha512').update(`${seeds} ${blockCount++}`).digest();
    const word = block.readUInt32BE();
    block = block.subarray(4);
    return word % exclusiveMax;
  }

  function sampleItems<T>(list: readonly T[], count: number): T[] {
    const indexes = new Set<number>();
    while (indexes.size < Math.min(count, list.length)) indexes.add(generateInteger(list.length));
    return [...indexes].map((index) => list[index]);
  }

  return {
    generateInteger,
    /** Returns `count` distinct items of `list`. */
    sampleItems,
    pickItem: <T>(list: readonly T[]): T => list[generateInteger(list.length)],
    /** Returns between one and `maxCount` distinct items of `list`. */
    sampleUpTo: <T>(list: readonly T[], maxCount: number): T[] => sampleItems(list, 1 + generateInteger(maxCount)),
    generateBoolean: (probability: number) => generateInteger(1e6) < probability * 1e6,
  };
}

export type Random = ReturnType<typeof createRandom>;
