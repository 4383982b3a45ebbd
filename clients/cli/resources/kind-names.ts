import { KINDS } from '../../../shared/domain/catalog/kinds.ts';
import type { Kind } from '../../../shared/domain/resources/kind.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';

/** The resources that the arguments of `get` or `delete` select. */
export interface ResourceSelection {
  kind: Kind;
  qualifiedNames: string[];
}

/** Formats a reference as kubectl does, such as `cluster/prod-eu`. */
export function formatResourceReference({ kind, name }: { kind: string; name: string }): string {
  return `${kind.toLowerCase()}/${name}`;
}

/** Parses the arguments `KIND NAME…` or `KIND/NAME`. KIND is singular or plural, and is case-insensitive. */
export function parseResourceSelection(
  kindArgument: string,
  nameArguments: string[],
  namespace?: string,
): ResourceSelection {
  const [kindName = '', ...nameSegments] = kindArgument.split('/');
  const kind = findKind(kindName);
  if (namespace && !kind.namespaced) throw new FleetgateError('Invalid', `${kind.plural} have no namespace`);

  const names = nameSegments.length > 0 ? [nameSegments.join('/'), ...nameArguments] : nameArguments;
  return { kind, qualifiedNames: names.map((name) => (namespace ? `${namespace}/${name}` : name)) };
}

/** Splits `namespace/name` if `kind` is namespaced. */
export function splitQualifiedName(kind: Kind, qualifiedName: string): { name: string; namespace?: string } {
  const separatorIndex = kind.namespaced ? qualifiedName.indexOf('/') : -1;
  if (separatorIndex < 0) return { name: qualifiedName };
  return { name: qualifiedName.slice(separatorIndex + 1), namespace: qualifiedName.slice(0, separatorIndex) };
}

function findKind(kindName: string): Kind {
  const lowercaseName = kindName.toLowerCase();
  const match = KINDS.find(({ kind, plural }) => kind.toLowerCase() === lowercaseName || plural === lowercaseName);
  if (match) return match;
  const plurals = KINDS.map(({ plural }) => plural).join(', ');
  throw new FleetgateError('Invalid', `${kindName} is not a kind that the hub stores; use one of ${plurals}`);
}
