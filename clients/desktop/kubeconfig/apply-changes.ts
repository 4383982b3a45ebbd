import { isDeepStrictEqual } from 'node:util';
import { YAMLException } from 'js-yaml';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { ENTRY_KINDS, type EntryKind, getEntryName, type Kubeconfig, type YamlMapping } from './kubeconfig.ts';
import { getStartOffset, type OutlineNode, parseFirstDocument } from './yaml-outline.ts';
import { applyEdits, type CollectionChange, printYaml, spliceCollection, type TextEdit } from './yaml-splice.ts';

/** The new fields of entries, by name. The value `undefined` removes the entry. */
export type EntryChanges = ReadonlyMap<string, YamlMapping | undefined>;

export interface KubeconfigChanges {
  readonly entries: Record<EntryKind, EntryChanges>;
  readonly currentContext?: string;
}

/** A change to one top-level key of the document. */
interface KeyChange {
  readonly key: string;
  readonly newValue: unknown;
  /** The same change in terms of the list's items. It is set when `newValue` is a list that is not empty. */
  readonly itemChange?: CollectionChange;
}

/**
 * Returns the text of `kubeconfig` with `changes` spliced in. Nothing else is serialized again, so comments, anchors
 * and layout are preserved. It parses the result, and throws `Conflict` if anything but `changes` differs from the
 * original.
 */
export function applyChanges(kubeconfig: Kubeconfig, changes: KubeconfigChanges): string {
  const keyChanges = listKeyChanges(kubeconfig, changes);
  if (keyChanges.length === 0) return kubeconfig.text;
  const newValues = Object.fromEntries(keyChanges.map(({ key, newValue }) => [key, newValue]));
  const text = ensureFinalNewline(kubeconfig.text);
  const root = kubeconfig.outline;

  if (root && root.style !== 'leaf') {
    const newText = applyEdits(text, buildEdits(text, root, keyChanges));
    verifyContent(newText, { ...kubeconfig.content, ...newValues }, kubeconfig.source);
    return newText;
  }

  // The document is empty or `null`, so a complete one replaces it, after any leading comments.
  const content = { apiVersion: 'v1', kind: 'Config', ...newValues };
  const start = root && root.end > root.scanStart ? getStartOffset(text, root) : text.length;
  const newText = applyEdits(text, [{ start, end: text.length, text: printYaml(content) }]);
  if (text !== '') verifyContent(newText, content, kubeconfig.source);
  return newText;
}

function ensureFinalNewline(text: string): string {
  return text === '' || text.endsWith('\n') ? text : `${text}\n`;
}

function listKeyChanges(kubeconfig: Kubeconfig, { entries, currentContext }: KubeconfigChanges): KeyChange[] {
  const changedKinds = ENTRY_KINDS.filter((kind) => entries[kind].size > 0);
  const keyChanges = changedKinds.map((kind) => buildListChange(kubeconfig, kind, entries[kind]));
  if (currentContext !== undefined) keyChanges.push({ key: 'current-context', newValue: currentContext });
  return keyChanges;
}

function buildListChange(kubeconfig: Kubeconfig, kind: EntryKind, entryChanges: EntryChanges): KeyChange {
  const key = `${kind}s`;
  const oldEntries = (kubeconfig.content[key] ?? []) as YamlMapping[];
  const retainedEntries: YamlMapping[] = [];
  const replace = new Map<number, YamlMapping[] | undefined>();

  for (const [index, entry] of oldEntries.entries()) {
    const name = getEntryName(entry);
    const newFields = entryChanges.get(name);
    if (newFields) {
      const newEntry = { ...entry, [kind]: newFields };
      replace.set(index, [newEntry]);
      retainedEntries.push(newEntry);
    } else if (entryChanges.has(name)) {
      replace.set(index, undefined);
    } else {
      retainedEntries.push(entry);
    }
  }
  const append = [...entryChanges]
    .filter(([name]) => !kubeconfig.entries[kind].has(name))
    .map(([name, fields]) => ({ name, [kind]: fields }));
  const newValue = [...retainedEntries, ...append];
  return { key, newValue, itemChange: newValue.length > 0 ? { replace, append } : undefined };
}

function buildEdits(text: string, root: OutlineNode, keyChanges: KeyChange[]): TextEdit[] {
  const existingKeys = root.children.filter((_, index) => index % 2 === 0).map((keyNode) => keyNode.value);
  const itemEdits: TextEdit[] = [];
  const replace = new Map<number, YamlMapping>();
  const append: Record<string, unknown> = {};

  for (const { key, newValue, itemChange } of keyChanges) {
    const keyIndex = existingKeys.lastIndexOf(key);
    const valueNode = keyIndex === -1 ? undefined : root.children[2 * keyIndex + 1];
    if (!valueNode) {
      append[key] = newValue;
    } else if (itemChange && valueNode.children.length > 0) {
      itemEdits.push(...spliceCollection(text, valueNode, itemChange));
    } else {
      // A list that is or becomes empty is replaced whole: it has no block form, and items spliced into `[]` would be
      // JSON.
      replace.set(keyIndex, { [key]: newValue });
    }
  }
  return [...itemEdits, ...spliceCollection(text, root, { replace, append })];
}

function verifyContent(text: string, expectedContent: YamlMapping, source: string): void {
  try {
    if (isDeepStrictEqual(parseFirstDocument(text), expectedContent)) return;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
  }
  throw new FleetgateError(
    'Conflict',
    `${source} cannot be edited without changing other entries. ` +
      'Look for a YAML alias that points into an entry that Fleetgate wrote, and replace the alias with its value.',
  );
}
