import { isMap, isNode, isScalar, isSeq, LineCounter, type Node, parseAllDocuments } from 'yaml';
import { toYamlStream } from './parse-documents.ts';

/** The index of a document, followed by the field names and list indexes that lead to a value in it. */
export type DocumentPath = (string | number)[];

/** Returns the child of `parent` that `segment` names. Its `locationNode` is a field's key, or a list item itself. */
function findChild(parent: unknown, segment: string | number): { node: unknown; locationNode: Node } | undefined {
  if (isMap(parent)) {
    const pair = parent.items.find(({ key }) => isScalar(key) && String(key.value) === segment);
    return pair && { node: pair.value, locationNode: pair.key as Node };
  }
  const item = isSeq(parent) ? parent.items[Number(segment)] : undefined;
  return isNode(item) ? { node: item, locationNode: item } : undefined;
}

/**
 * Returns a function that finds the line number of a path in `text`, or of its nearest ancestor that exists.
 * The `yaml` package retains positions but is several times slower than js-yaml, so it is used only to report errors.
 */
export function createLocator(text: string): (path: DocumentPath) => number {
  const lineCounter = new LineCounter();
  const documents = parseAllDocuments(toYamlStream(text), { lineCounter, uniqueKeys: false });

  return ([documentIndex, ...segments]) => {
    let locationNode: Node | null | undefined = documents[Number(documentIndex)]?.contents;
    let node: unknown = locationNode;
    for (const segment of segments) {
      const child = findChild(node, segment);
      if (!child) break;
      ({ node, locationNode } = child);
    }
    const startOffset = locationNode?.range?.[0] ?? 0;
    return lineCounter.linePos(startOffset).line;
  };
}
