import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { applyChanges, type EntryChanges, type KubeconfigChanges } from './apply-changes.ts';
import {
  type EntryKind,
  type Kubeconfig,
  type KubeconfigEntries,
  mapEntryKinds,
  parseKubeconfig,
  type YamlMapping,
} from './kubeconfig.ts';
import { buildOwnedEntry, getOwner, hasCustomFields, hasSameSettings } from './ownership.ts';

/** All the entries that a kubeconfig should have for one owner. */
export interface DesiredEntries {
  readonly entries: KubeconfigEntries;
  /** The accessible namespaces by context name, for contexts that are limited to some namespaces. */
  readonly namespaces?: ReadonlyMap<string, readonly string[]>;
}

export interface MergeOptions {
  /** Marks the entries, so that a later merge with the same `owner` updates them and removes those that it omits. */
  readonly owner?: string;
  /** The text of the other files on the KUBECONFIG path, by path. They are checked for name collisions. */
  readonly otherFiles?: Readonly<Record<string, string>>;
}

interface MergeInputs {
  /** The file to change, which is one of `files`. */
  readonly destination: Kubeconfig;
  /** The files on the KUBECONFIG path, in the order that kubectl loads them. */
  readonly files: readonly Kubeconfig[];
  /** A hub's URL, or a provider's identifier for one cluster. Without an owner, a merge only adds entries. */
  readonly owner?: string;
  readonly desired: DesiredEntries;
}

/** An entry, with the `source` of the file that contains it. */
interface LocatedEntry {
  readonly source: string;
  readonly name: string;
  readonly fields: YamlMapping;
}

/**
 * Adds the entries of `incoming` to the text of `existing`. It throws `Conflict` rather than change another owner's.
 */
export function mergeKubeconfig(existing: string, incoming: string, options: MergeOptions = {}): string {
  const destination = parseKubeconfig(existing, 'the existing kubeconfig');
  const otherFiles = Object.entries(options.otherFiles ?? {}).map(([path, text]) => parseKubeconfig(text, path));
  const { entries } = parseKubeconfig(incoming, 'the new kubeconfig');
  const files = [destination, ...otherFiles];
  return applyChanges(destination, planMerge({ destination, files, owner: options.owner, desired: { entries } }));
}

/** Returns the changes to `inputs.destination`, or throws `Conflict`. */
export function planMerge(inputs: MergeInputs): KubeconfigChanges {
  const foreignContexts = inputs.files
    .flatMap(({ source, entries }) => [...entries.context].map(([name, fields]) => ({ source, name, fields })))
    .filter(({ name, fields }) => !isOwnedBy(inputs.owner, name, fields));
  const entries = mapEntryKinds((kind) => planEntryChanges(inputs, kind, foreignContexts));
  return { entries, currentContext: chooseCurrentContext(inputs, entries.context) };
}

function isOwnedBy(owner: string | undefined, name: string, fields: YamlMapping): boolean {
  return owner !== undefined && getOwner(name, fields) === owner;
}

/** `foreignContexts` are the contexts of all files that `owner` does not own. */
function planEntryChanges(
  { destination, files, owner, desired }: MergeInputs,
  kind: EntryKind,
  foreignContexts: readonly LocatedEntry[],
): EntryChanges {
  const currentEntries = destination.entries[kind];
  const desiredEntries = desired.entries[kind];
  const foreignContextsByReference = new Map(foreignContexts.map((context) => [context.fields[kind], context]));
  const changes = new Map<string, YamlMapping | undefined>();

  for (const [name, fields] of desiredEntries) {
    const sameNameEntries = findEntries(files, kind, name);
    const foreignEntries = sameNameEntries.filter((entry) => !isOwnedBy(owner, name, entry.fields));
    const conflictingEntry = foreignEntries.find(
      (entry) => getOwner(name, entry.fields) || !hasSameSettings(entry.fields, fields),
    );
    if (conflictingEntry) throw createCollisionError(kind, conflictingEntry);
    const danglingContext = sameNameEntries.length === 0 ? foreignContextsByReference.get(name) : undefined;
    if (danglingContext) throw createDanglingReferenceError(kind, name, danglingContext);

    const currentFields = currentEntries.get(name);
    const isCurrentOwned = currentFields !== undefined && isOwnedBy(owner, name, currentFields);
    // The user already has an equal entry, which must not become one that a later merge removes.
    if (foreignEntries.length > 0 && !isCurrentOwned) continue;

    const namespaces = kind === 'context' ? desired.namespaces?.get(name) : undefined;
    const newFields =
      owner === undefined ? fields : buildOwnedEntry({ owner, name, fields, namespaces }, currentFields);
    if (newFields !== currentFields) changes.set(name, newFields);
  }

  for (const [name, fields] of currentEntries) {
    const isObsolete = !desiredEntries.has(name) && isOwnedBy(owner, name, fields);
    if (!isObsolete || foreignContextsByReference.has(name)) continue;
    // A credential that was added by hand to a `user` entry may be the only copy.
    const hasCustomCredential = kind === 'user' && hasCustomFields(fields);
    if (!hasCustomCredential) changes.set(name, undefined);
  }
  return changes;
}

function findEntries(files: readonly Kubeconfig[], kind: EntryKind, name: string): LocatedEntry[] {
  return files.flatMap(({ source, entries }) => {
    const fields = entries[kind].get(name);
    return fields ? [{ source, name, fields }] : [];
  });
}

/** Returns the new `current-context` of `destination`, or undefined to leave it unchanged. */
function chooseCurrentContext(
  { destination, files, desired }: MergeInputs,
  contextChanges: EntryChanges,
): string | undefined {
  const firstDesiredContext = desired.entries.context.keys().next().value;
  const definingFile = files.find((file) => file.currentContext);
  if (!definingFile) return firstDesiredContext;
  if (definingFile !== destination) return undefined;
  const { currentContext } = destination;
  const isRemoved = contextChanges.has(currentContext) && contextChanges.get(currentContext) === undefined;
  return isRemoved ? (firstDesiredContext ?? '') : undefined;
}

function createCollisionError(kind: EntryKind, { source, name, fields }: LocatedEntry): FleetgateError {
  const owner = getOwner(name, fields);
  const difference = owner === undefined ? 'with other settings' : `from ${owner}`;
  return new FleetgateError(
    'Conflict',
    `${source} already has a ${kind} named ${JSON.stringify(name)}, ${difference}. ` +
      'Rename or delete it first. Nothing was written.',
  );
}

function createDanglingReferenceError(kind: EntryKind, name: string, context: LocatedEntry): FleetgateError {
  return new FleetgateError(
    'Conflict',
    `context ${JSON.stringify(context.name)} in ${context.source} refers to a missing ${kind}, ` +
      `${JSON.stringify(name)}, and a new ${kind} of that name would redirect it. ` +
      'Fix or delete that context first. Nothing was written.',
  );
}
