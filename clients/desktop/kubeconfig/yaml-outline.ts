import { DEFAULT_SCHEMA, loadAll, type State, Type } from 'js-yaml';

/** A YAML node and its offsets in the source text. The children of a mapping alternate between keys and values. */
export interface OutlineNode {
  /** The offset at which the parser began to scan for the node, before any whitespace, comment, anchor or tag. */
  readonly scanStart: number;
  end: number;
  style: 'leaf' | 'block' | 'flow';
  value: unknown;
  children: OutlineNode[];
}

/** js-yaml follows YAML 1.2, in which `yes` and `off` are strings. kubectl reads them as booleans. */
const YAML_1_1_BOOLEAN = new Type('tag:yaml.org,2002:bool', {
  kind: 'scalar',
  resolve: (text) => /^(?:y|yes|on|true|n|no|off|false)$/i.test(text),
  construct: (text) => /^(?:y|yes|on|true)$/i.test(text),
});

/** With `json`, the last of two equal keys takes precedence. */
const LOAD_OPTIONS = { schema: DEFAULT_SCHEMA.extend({ implicit: [YAML_1_1_BOOLEAN] }), json: true };

/** The maximum number of open nodes around a top-level list: the stream, the root and one attempt to parse a key. */
const MAX_TOP_LEVEL_LIST_DEPTH = 3;

/** This matches the whitespace, comments, anchors and tags before a node. */
const NODE_PREFIX = /(?:\s|#.*$|[&!][^\s,[\]{}]*)*/my;

/** Returns the value of the first document in `text`, which is the only one that kubectl reads. */
export function parseFirstDocument(text: string): unknown {
  return loadAll(text, null, LOAD_OPTIONS)[0];
}

/** Returns the root node of the first document in `text`. */
export function parseOutline(text: string): OutlineNode | undefined {
  const stream = createNode(0);
  const openNodes = [stream];

  function closeNode({ position, kind, result }: State): void {
    const node = openNodes.pop() as OutlineNode;
    node.value = result;
    // The parser first tries to read each node as the key of a mapping, and reports that attempt as a child.
    const firstChild = node.children[0];
    const isKeyAttempt = firstChild !== undefined && Object.is(firstChild.value, result);
    openNodes.at(-1)?.children.push(isKeyAttempt ? firstChild : node);

    if (kind === 'mapping' || kind === 'sequence') {
      const isFlow = text[position - 1] === ']' || text[position - 1] === '}';
      node.style = isFlow ? 'flow' : 'block';
      node.end = isFlow ? position : getBlockEnd(text, node, position);
      // Inside an entry, offsets are needed only to find comments, and retaining all of them is costly in a large file.
      const isInsideEntry = openNodes.length > MAX_TOP_LEVEL_LIST_DEPTH;
      if (isInsideEntry && !text.slice(node.scanStart, position).includes('#')) node.children = [];
    } else if (kind !== null || result !== null) {
      node.end = getScalarEnd(text, position);
    }
  }

  loadAll(text, null, {
    ...LOAD_OPTIONS,
    listener(event, state) {
      if (event === 'open') openNodes.push(createNode(state.position));
      else closeNode(state);
    },
  });
  return stream.children[0];
}

/** Returns the offset of the first character of `node`. */
export function getStartOffset(text: string, node: OutlineNode): number {
  return Math.min(skipPattern(NODE_PREFIX, text, node.scanStart), node.end);
}

/** Returns the end of the match of `stickyPattern` at `offset`, or `offset` when it does not match there. */
export function skipPattern(stickyPattern: RegExp, text: string, offset: number): number {
  stickyPattern.lastIndex = offset;
  return stickyPattern.test(text) ? stickyPattern.lastIndex : offset;
}

/**
 * Returns the comments between `start` and `end`, which enclose `nodes`. Outside a scalar, `#` always starts a comment.
 */
export function findComments(text: string, nodes: readonly OutlineNode[], start: number, end: number): string[] {
  if (!text.slice(start, end).includes('#')) return [];
  const gaps: string[] = [];
  let gapStart = start;
  for (const leaf of nodes.flatMap(listLeaves)) {
    gaps.push(text.slice(gapStart, getStartOffset(text, leaf)));
    gapStart = leaf.end;
  }
  gaps.push(text.slice(gapStart, end));
  return gaps.flatMap((gap) => gap.match(/#.*/g) ?? []);
}

function createNode(scanStart: number): OutlineNode {
  return { scanStart, end: scanStart, style: 'leaf', value: null, children: [] };
}

/** The parser closes a block collection only at the next token, after any comments, so its last child gives the end. */
function getBlockEnd(text: string, node: OutlineNode, parserPosition: number): number {
  const lastChild = node.children.findLast((child) => child.end > child.scanStart || text[child.scanStart - 1] === ':');
  return lastChild?.end ?? parserPosition;
}

function getScalarEnd(text: string, parserPosition: number): number {
  let end = Math.min(parserPosition, text.length);
  while (text[end - 1] === ' ') end -= 1;
  return end;
}

function listLeaves(node: OutlineNode): OutlineNode[] {
  return node.style === 'leaf' ? [node] : node.children.flatMap(listLeaves);
}
