/** This element of a pattern matches zero or more items. */
export const ANY_SEQUENCE = Symbol('any sequence');

export type WildcardPattern<Element> = readonly (Element | typeof ANY_SEQUENCE)[];

/**
 * Backtracks only to the most recent ANY_SEQUENCE, since that one can match whatever an earlier one could have.
 * The number of steps is therefore at most `pattern.length * items.length`.
 */
export function matchWildcard<Element, Item>(
  pattern: WildcardPattern<Element>,
  items: readonly Item[],
  matchesItem: (element: Element, item: Item) => boolean,
): boolean {
  let patternIndex = 0;
  let itemIndex = 0;
  // These are the indexes at which matching resumed after the most recent ANY_SEQUENCE.
  let resumePatternIndex = -1;
  let resumeItemIndex = 0;
  while (itemIndex < items.length) {
    const element = pattern[patternIndex];
    if (element === ANY_SEQUENCE) {
      patternIndex += 1;
      resumePatternIndex = patternIndex;
      resumeItemIndex = itemIndex;
    } else if (element !== undefined && matchesItem(element, items[itemIndex] as Item)) {
      patternIndex += 1;
      itemIndex += 1;
    } else if (resumePatternIndex >= 0) {
      resumeItemIndex += 1;
      patternIndex = resumePatternIndex;
      itemIndex = resumeItemIndex;
    } else {
      return false;
    }
  }
  while (pattern[patternIndex] === ANY_SEQUENCE) patternIndex += 1;
  return patternIndex === pattern.length;
}
