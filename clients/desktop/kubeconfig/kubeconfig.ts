import { YAMLException } from 'js-yaml';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { type OutlineNode, parseOutline } from './yaml-outline.ts';

export const ENTRY_KINDS = ['cluster', 'context', 'user'] as const;
export type EntryKind = (typeof ENTRY_KINDS)[number];

/** A parsed mapping, such as the value of an entry's `cluster`, `context` or `user` key. */
export type YamlMapping = Readonly<Record<string, unknown>>;

/** The fields of each entry, by kind and name. */
export type KubeconfigEntries = Readonly<Record<EntryKind, ReadonlyMap<string, YamlMapping>>>;

export interface Kubeconfig {
  /** The file's path, or another description that identifies this kubeconfig in messages. */
  readonly source: string;
  readonly text: string;
  readonly outline?: OutlineNode;
  /** The whole document, including unknown fields. */
  readonly content: YamlMapping;
  readonly entries: KubeconfigEntries;
  readonly currentContext: string;
}

export function mapEntryKinds<T>(getValue: (kind: EntryKind) => T): Record<EntryKind, T> {
  return { cluster: getValue('cluster'), context: getValue('context'), user: getValue('user') };
}

export function isMapping(value: unknown): value is YamlMapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function getEntryName(entry: YamlMapping): string {
  return String(entry.name ?? '');
}

/** Throws `Invalid` for text that kubectl would also fail to load. */
export function parseKubeconfig(rawText: string, source: string): Kubeconfig {
  // YAML also ends a line at a lone carriage return, but the edits recognize only line feeds.
  const text = rawText.replace(/\r(?!\n)/g, '\n');
  const outline = parseYaml(text, source);
  const content = outline?.value ?? {};
  if (!isMapping(content)) throw createInvalidKubeconfigError(source, 'it is not a YAML mapping');
  if (content.kind && content.kind !== 'Config') throw createInvalidKubeconfigError(source, 'its kind is not Config');

  const entries = mapEntryKinds((kind) => parseEntries(content, kind, source));
  return { source, text, outline, content, entries, currentContext: String(content['current-context'] ?? '') };
}

function parseYaml(text: string, source: string): OutlineNode | undefined {
  try {
    return parseOutline(text);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // The parser's own message quotes the lines around the error, which may contain a credential.
    throw createInvalidKubeconfigError(source, `line ${(error.mark?.line ?? 0) + 1}: ${error.reason}`);
  }
}

function parseEntries(content: YamlMapping, kind: EntryKind, source: string): Map<string, YamlMapping> {
  const list = content[`${kind}s`] ?? [];
  if (!Array.isArray(list)) throw createInvalidKubeconfigError(source, `${kind}s is not a list`);

  const fieldsByName = new Map<string, YamlMapping>();
  for (const [index, entry] of list.entries()) {
    const fields = isMapping(entry) ? (entry[kind] ?? {}) : undefined;
    if (!isMapping(fields))
      throw createInvalidKubeconfigError(source, `entry ${index + 1} of ${kind}s is not a mapping`);
    const name = getEntryName(entry);
    if (fieldsByName.has(name)) {
      throw createInvalidKubeconfigError(source, `two ${kind}s are named ${JSON.stringify(name)}`);
    }
    fieldsByName.set(name, fields);
  }
  return fieldsByName;
}

function createInvalidKubeconfigError(source: string, reason: string): FleetgateError {
  return new FleetgateError('Invalid', `${source} is not a valid kubeconfig: ${reason}`);
}
