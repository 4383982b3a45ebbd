import { DEFAULT_SCHEMA, dump, Type } from 'js-yaml';
import { findComments, getStartOffset, type OutlineNode, skipPattern } from './yaml-outline.ts';

/** The items of a sequence, or the key-value pairs of a mapping. */
type Members = readonly unknown[] | Readonly<Record<string, unknown>>;

export interface CollectionChange {
  /** The replacement of each changed member, by its index in the collection. The value `undefined` removes it. */
  readonly replace: ReadonlyMap<number, Members | undefined>;
  readonly append: Members;
}

/** The replacement of the range from `start` to `end` with `text`. */
export interface TextEdit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** The offsets of one member. `nodes` has an item of a sequence, or a key and a value of a mapping. */
interface MemberRange {
  readonly start: number;
  readonly end: number;
  readonly nodes: OutlineNode[];
}

const MEMBER_SEPARATOR = /(?:[\s,]|#.*$)*/my;
const NEXT_COMMA = /(?:\s|#.*$)*,/my;
const REST_OF_LINE = /(?<!\n).*\r?\n/y;

/** Go parses more forms as numbers than js-yaml does, such as `1_000`. js-yaml quotes a string that matches a type. */
const NUMBER_LIKE = new Type('!number-like', {
  kind: 'scalar',
  resolve: (text) => /^[-+]?\.?_*\d[\w.+-]*$/.test(text),
});

const DUMP_OPTIONS = {
  schema: DEFAULT_SCHEMA.extend({ implicit: [NUMBER_LIKE] }),
  noRefs: true,
  lineWidth: -1,
  noArrayIndent: true,
  quotingType: '"',
  // The default limit is 20 MB, which is less than the entries of 10,000 clusters.
  maxOutputLength: Infinity,
} as const;

/** Serializes `members` in kubectl's layout. It quotes strings that YAML 1.1 would misread, such as `no` and `0123`. */
export function printYaml(members: Members): string {
  // An unquoted multi-line string becomes a block scalar, which would absorb an indented comment that follows it.
  const forceQuotes = JSON.stringify(members).includes('\\n');
  return dump(members, { ...DUMP_OPTIONS, forceQuotes });
}

/** Returns the edits that apply `change` in the style of `collection`, and that leave its other members untouched. */
export function spliceCollection(text: string, collection: OutlineNode, change: CollectionChange): TextEdit[] {
  return collection.style === 'flow' ? spliceFlow(text, collection, change) : spliceBlock(text, collection, change);
}

/**
 * Edits with the same `start` apply in their order in `edits`. New lines get the line ending of the first line of
 * `text`.
 */
export function applyEdits(text: string, edits: readonly TextEdit[]): string {
  const isCrlf = /^.*\r\n/.test(text);
  let result = '';
  let cursor = 0;
  for (const edit of edits.toSorted((left, right) => left.start - right.start)) {
    result += text.slice(cursor, edit.start);
    result += isCrlf ? edit.text.replaceAll('\n', '\r\n') : edit.text;
    cursor = edit.end;
  }
  return result + text.slice(cursor);
}

function listMemberRanges(text: string, collection: OutlineNode): MemberRange[] {
  const nodesPerMember = Array.isArray(collection.value) ? 1 : 2;
  const bracketLength = collection.style === 'flow' ? 1 : 0;
  const members: MemberRange[] = [];
  let cursor = getStartOffset(text, collection) + bracketLength;
  for (let index = 0; index + nodesPerMember <= collection.children.length; index += nodesPerMember) {
    const nodes = collection.children.slice(index, index + nodesPerMember);
    const start = skipPattern(MEMBER_SEPARATOR, text, cursor);
    const end = nodes.at(-1)?.end ?? start;
    members.push({ start, end, nodes });
    cursor = end;
  }
  return members;
}

function spliceBlock(text: string, collection: OutlineNode, change: CollectionChange): TextEdit[] {
  const indentation = getIndentation(text, getStartOffset(text, collection));
  const indentLines = (lines: string) => (indentation ? lines.replace(/^(?=.)/gm, indentation) : lines);

  const edits: TextEdit[] = [];
  for (const [index, member] of listMemberRanges(text, collection).entries()) {
    if (!change.replace.has(index)) continue;
    const replacement = change.replace.get(index);
    const start = getLineStart(text, member.start);
    const end = skipPattern(REST_OF_LINE, text, member.end);
    const newText = replacement ? indentLines(formatComments(text, member, end) + printYaml(replacement)) : '';
    edits.push({ start, end, text: newText });
  }
  if (hasMembers(change.append)) {
    const end = skipPattern(REST_OF_LINE, text, collection.end);
    edits.push({ start: end, end, text: indentLines(printYaml(change.append)) });
  }
  return edits;
}

/** New members are written as JSON, which is also valid flow YAML, so that a JSON file remains JSON. */
function spliceFlow(text: string, collection: OutlineNode, change: CollectionChange): TextEdit[] {
  const collectionStart = getStartOffset(text, collection);
  const indentation = getIndentation(text, collectionStart);
  const members = listMemberRanges(text, collection);
  const isRemoved = (index: number) => change.replace.has(index) && !change.replace.get(index);
  const isAppending = hasMembers(change.append);
  const lastRetainedIndex = members.findLastIndex((_, index) => !isRemoved(index));

  const edits: TextEdit[] = [];
  let cursor = collectionStart + 1;
  for (const [index, member] of members.entries()) {
    const { start, end } = member;
    const replacement = change.replace.get(index);
    if (replacement) {
      const json = formatJsonMembers(replacement, indentation).trimStart();
      edits.push({ start, end, text: formatComments(text, member, end) + json });
    } else if (isRemoved(index)) {
      // The whitespace before the member is removed with it, but a comment is preserved.
      const hasLeadingComment = text.slice(cursor, start).trim() !== '';
      edits.push({ start: hasLeadingComment ? start : cursor, end, text: '' });
    }

    const commaEnd = skipPattern(NEXT_COMMA, text, end);
    const hasComma = commaEnd > end;
    const isCommaRequired = !isRemoved(index) && (isAppending || index < lastRetainedIndex);
    if (isCommaRequired && !hasComma) edits.push({ start: end, end, text: ',' });
    if (!isCommaRequired && hasComma) edits.push({ start: commaEnd - 1, end: commaEnd, text: '' });
    cursor = commaEnd;
  }
  if (isAppending) edits.push({ start: cursor, end: cursor, text: formatJsonMembers(change.append, indentation) });
  return edits;
}

/** Returns `members` as JSON that starts with a line break, without the enclosing brackets. */
function formatJsonMembers(members: Members, indentation: string): string {
  const json = JSON.stringify(members, null, 2);
  return json.slice('['.length, -'\n]'.length).replaceAll('\n', `\n${indentation}`);
}

/** Returns the comments inside a replaced member, one on each line, to be written above its replacement. */
function formatComments(text: string, { nodes, start }: MemberRange, end: number): string {
  return findComments(text, nodes, start, end)
    .map((comment) => `${comment}\n`)
    .join('');
}

function getLineStart(text: string, offset: number): number {
  return text.lastIndexOf('\n', offset - 1) + 1;
}

/** Returns the leading spaces of the line that contains `offset`. */
function getIndentation(text: string, offset: number): string {
  return /^ */.exec(text.slice(getLineStart(text, offset), offset))?.[0] ?? '';
}

function hasMembers(members: Members): boolean {
  return Object.keys(members).length > 0;
}
