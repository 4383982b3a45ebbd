/**
 * Records which kubeconfig entries Fleetgate owns, and which of their fields it wrote. Any other field of an owned
 * entry is a custom field: the user added it, and an update preserves it.
 */
import { isDeepStrictEqual } from 'node:util';
import { isMapping, type YamlMapping } from './kubeconfig.ts';

/** This is stored in an entry's `extensions`, the only unknown data that kubectl preserves when it rewrites a file. */
interface OwnershipMark {
  readonly owner: string;
  /** The entry's name when it was written. A renamed entry, or a copy under another name, belongs to the user. */
  readonly name: string;
  /** The paths of the fields that Fleetgate wrote, separated by spaces. */
  readonly fields: string;
  /** The namespace that Fleetgate chose for a context, which distinguishes it from one that the user chose. */
  readonly namespace?: string;
}

interface DesiredEntry {
  readonly owner: string;
  readonly name: string;
  readonly fields: YamlMapping;
  /** The accessible namespaces, for a context that is limited to some namespaces. */
  readonly namespaces?: readonly string[];
}

/** The fields of an entry that are set, by path. `exec` is flattened into `exec.*`, so the user can add `exec.env`. */
type Settings = YamlMapping;

const EXTENSION_NAME = 'fleetgate';
const EXEC_PREFIX = 'exec.';

/**
 * kubectl rejects an entry that has both a field and one that conflicts with it, so the custom field takes precedence.
 */
const CONFLICTING_PATHS: Record<string, string[]> = {
  'certificate-authority-data': ['certificate-authority', 'insecure-skip-tls-verify'],
  'client-certificate-data': ['client-certificate'],
  'client-key-data': ['client-key'],
  exec: ['exec.command', 'auth-provider'],
};

export function getOwner(name: string, fields: YamlMapping): string | undefined {
  const mark = getMark(fields);
  return mark?.name === name ? mark.owner : undefined;
}

/** Whether the user has added any field, such as a credential, to an owned entry. */
export function hasCustomFields(fields: YamlMapping): boolean {
  return Object.keys(getCustomSettings(fields)).length > 0;
}

/** Returns the fields that Fleetgate wrote, and the namespace. The other fields may contain the user's secrets. */
export function getWrittenFields(fields: YamlMapping): YamlMapping {
  const customSettings = getCustomSettings(fields);
  return toFields(filterSettings(toSettings(fields), (path) => !(path in customSettings)));
}

export function hasSameSettings(fields: YamlMapping, otherFields: YamlMapping): boolean {
  return isDeepStrictEqual(toSettings(fields), toSettings(otherFields));
}

/**
 * Returns the fields of `desired`, with an ownership mark and with the custom fields of `currentFields`. When nothing
 * differs, it returns the object `currentFields` itself.
 */
export function buildOwnedEntry(desired: DesiredEntry, currentFields: YamlMapping = {}): YamlMapping {
  const { namespace: suggestedNamespace, ...desiredSettings } = toSettings(desired.fields);
  const customSettings = getCustomSettings(currentFields);
  const ownedSettings = filterSettings(desiredSettings, (path) => !isOverridden(path, customSettings));

  const currentMark = getMark(currentFields);
  const accessibleNamespaces = desired.namespaces ?? (suggestedNamespace ? [String(suggestedNamespace)] : []);
  const isNamespaceCustom = (currentFields.namespace || undefined) !== currentMark?.namespace;
  const markedNamespace = isNamespaceCustom
    ? currentMark?.namespace
    : chooseNamespace(currentMark?.namespace, accessibleNamespaces);
  const namespace = isNamespaceCustom ? currentFields.namespace : markedNamespace;

  const mark: OwnershipMark = {
    owner: desired.owner,
    name: desired.name,
    fields: Object.keys(ownedSettings).sort().join(' '),
    ...(markedNamespace && { namespace: markedNamespace }),
  };
  const settings = { ...ownedSettings, ...customSettings, ...(namespace ? { namespace } : {}) };
  const isUnchanged = isDeepStrictEqual(mark, currentMark) && isDeepStrictEqual(settings, toSettings(currentFields));
  if (isUnchanged) return currentFields;

  const otherExtensions = getExtensions(currentFields).filter((extension) => extension.name !== EXTENSION_NAME);
  return { ...toFields(settings), extensions: [...otherExtensions, { name: EXTENSION_NAME, extension: mark }] };
}

/** Whether `customSettings` sets `path`, or a path that conflicts with it. */
function isOverridden(path: string, customSettings: Settings): boolean {
  const topLevelKey = path.startsWith(EXEC_PREFIX) ? 'exec' : path;
  const overridingPaths = [path, ...(CONFLICTING_PATHS[topLevelKey] ?? [])];
  return overridingPaths.some((overridingPath) => customSettings[overridingPath]);
}

/** An accessible namespace is never changed, because that would redirect the user's next command. */
function chooseNamespace(previous: string | undefined, accessibleNamespaces: readonly string[]): string | undefined {
  if (accessibleNamespaces.length === 0) return previous;
  if (previous && accessibleNamespaces.includes(previous)) return previous;
  return accessibleNamespaces.includes('default') ? 'default' : accessibleNamespaces[0];
}

function getCustomSettings(fields: YamlMapping): Settings {
  const writtenPaths = String(getMark(fields)?.fields ?? '').split(' ');
  return filterSettings(toSettings(fields), (path) => path !== 'namespace' && !writtenPaths.includes(path));
}

function filterSettings(settings: Settings, isIncluded: (path: string) => boolean): Settings {
  return Object.fromEntries(Object.entries(settings).filter(([path]) => isIncluded(path)));
}

/**
 * It omits defaults, because kubectl adds some, such as `env: null` and `provideClusterInfo: false`, when it rewrites.
 */
function toSettings(fields: YamlMapping): Settings {
  const settings: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(fields)) {
    if (key === 'exec' && isMapping(value)) {
      for (const [execKey, execValue] of Object.entries(toSettings(value))) {
        if (execValue !== false) settings[EXEC_PREFIX + execKey] = execValue;
      }
    } else if (key !== 'extensions' && value !== undefined && value !== null && value !== '') {
      settings[key] = value;
    }
  }
  return settings;
}

function toFields(settings: Settings): YamlMapping {
  const fields: Record<string, unknown> = {};
  const exec: Record<string, unknown> = {};
  for (const [path, value] of Object.entries(settings)) {
    if (path.startsWith(EXEC_PREFIX)) exec[path.slice(EXEC_PREFIX.length)] = value;
    else fields[path] = value;
  }
  return exec.command ? { ...fields, exec } : fields;
}

function getExtensions({ extensions }: YamlMapping): YamlMapping[] {
  return Array.isArray(extensions) ? extensions.filter(isMapping) : [];
}

function getMark(fields: YamlMapping): OwnershipMark | undefined {
  const markExtension = getExtensions(fields).find((extension) => extension.name === EXTENSION_NAME);
  return markExtension?.extension as OwnershipMark | undefined;
}
