/**
 * The YAML parser shares an anchor's value among its aliases, so a small text can parse quickly to a value that is
 * enormous for any code that traverses or prints it.
 */
import { MAX_DEPTH } from './parse-json.ts';

/** The expanded size may be this multiple of the text's size, or ALWAYS_ALLOWED_MB if that is more. */
const MAX_EXPANSION_FACTOR = 100;
const ALWAYS_ALLOWED_MB = 16;
/** The estimated size of a value, without its text. */
const VALUE_OVERHEAD_BYTES = 16;

interface ExpandedSize {
  bytes: number;
  depth: number;
}

const INFINITE_DEPTH: ExpandedSize = { bytes: 0, depth: Infinity };

/** Returns a validation error if `documents` are too large or too deep once their aliases are expanded. */
export function validateAliasExpansion(documents: unknown[], textLength: number): string | undefined {
  // Each shared value is measured only once.
  const sizeByValue = new Map<object, ExpandedSize>();

  function measureValue(value: unknown, level: number): ExpandedSize {
    if (typeof value !== 'object' || value === null) {
      return { bytes: VALUE_OVERHEAD_BYTES + String(value).length, depth: 0 };
    }
    const cachedSize = sizeByValue.get(value);
    if (cachedSize) return cachedSize;
    // A value that is reached again while it is being measured contains an alias to itself.
    sizeByValue.set(value, INFINITE_DEPTH);
    if (level > MAX_DEPTH) return INFINITE_DEPTH;

    const size = { bytes: VALUE_OVERHEAD_BYTES, depth: 1 };
    for (const [key, member] of Object.entries(value)) {
      const memberSize = measureValue(member, level + 1);
      size.bytes += key.length + memberSize.bytes;
      size.depth = Math.max(size.depth, memberSize.depth + 1);
    }
    sizeByValue.set(value, size);
    return size;
  }

  const { bytes, depth } = measureValue(documents, 0);
  // The list of documents is one level itself.
  if (depth - 1 > MAX_DEPTH) return `its aliases refer to themselves, or nest more than ${MAX_DEPTH} levels deep`;
  if (bytes <= Math.max(MAX_EXPANSION_FACTOR * textLength, ALWAYS_ALLOWED_MB * 2 ** 20)) return undefined;
  return `its aliases expand it to over ${ALWAYS_ALLOWED_MB} MB and over ${MAX_EXPANSION_FACTOR} times its size`;
}
