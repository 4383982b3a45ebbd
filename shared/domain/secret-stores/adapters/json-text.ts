/** Extracts parts of a JSON document as source text, because `JSON.parse` would round a long number. */
import { type Node, type ParseError, parseTree } from 'jsonc-parser';

/** Matches each segment between unescaped dots, including an empty one. */
const PATH_SEGMENT = /(?:\\.|[^.])+|(?<=^|\.)(?=\.|$)/gs;

export const isJson = (text: string) => parseJsonTree(text) !== undefined;

export function getObjectText(text: string, path: string[]): string | undefined {
  const node = findNode(parseJsonTree(text), path);
  return node?.type === 'object' ? getSourceText(text, node) : undefined;
}

/**
 * Finds `property` as ESO does: as a literal key, or else as a dotted path of keys and indexes, in which `\.` is a
 * literal dot. It returns a string without its quotes, null as empty text, and any other value as its source text.
 */
export function getPropertyText(text: string, property: string): string | undefined {
  const root = parseJsonTree(text);
  const node = findNode(root, [property]) ?? findNode(root, parseDottedPath(property));
  if (!node) return undefined;
  if (node.type === 'string') return node.value;
  return node.type === 'null' ? '' : getSourceText(text, node);
}

function parseDottedPath(property: string): string[] {
  const segments = property.match(PATH_SEGMENT) ?? [];
  return segments.map((segment) => segment.replace(/\\(.)/gs, '$1'));
}

function parseJsonTree(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { disallowComments: true });
  return errors.length === 0 ? root : undefined;
}

function findNode(root: Node | undefined, path: string[]): Node | undefined {
  return path.reduce(findChild, root);
}

function findChild(node: Node | undefined, segment: string): Node | undefined {
  if (node?.type === 'array') return /^\d+$/.test(segment) ? node.children?.[Number(segment)] : undefined;
  // The children of a property node are its key and its value.
  const propertyNode = node?.children?.find(({ children }) => children?.[0]?.value === segment);
  return propertyNode?.children?.[1];
}

function getSourceText(text: string, { offset, length }: Node): string {
  return text.slice(offset, offset + length);
}
