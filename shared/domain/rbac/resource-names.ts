/** Converts the arguments of `kubectl auth can-i` to the attributes of a request. */
import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';
import { findBuiltInResource, type GroupResource } from './built-in-resources.ts';
import type { ResourceAttributes } from './rules.ts';

export interface RequestArguments {
  verb: string;
  /** For example `pods`, `deploy`, `deployments.apps`, `pods/exec` or `secrets/db-password`. */
  resource: string;
  name?: string;
  subresource?: string;
  namespace?: string;
}

const RESOURCE_PATTERN = /^(?<type>[^./]+)(?:\.(?<qualifier>[^/]*))?(?:\/(?<suffix>.+))?$/;
/** The API version that can precede the group, as in `deployments.v1.apps`. */
const VERSION_PREFIX_PATTERN = /^v\d+((alpha|beta)\d+)?(\.|$)/;

const KNOWN_SUBRESOURCES = new Set([
  'approval',
  'attach',
  'binding',
  'ephemeralcontainers',
  'eviction',
  'exec',
  'finalize',
  'log',
  'metrics',
  'portforward',
  'proxy',
  'resize',
  'scale',
  'stats',
  'status',
  'token',
]);

export function resolveRequest({ verb, resource, name, subresource, namespace }: RequestArguments): ResourceAttributes {
  const { type, qualifier, suffix } = RESOURCE_PATTERN.exec(resource)?.groups ?? {};
  if (!type) {
    const message = `${JSON.stringify(resource)} is not a resource, such as pods or deployments.apps`;
    throw new FleetgateError('Invalid', message);
  }
  if (suffix && name && subresource) {
    throw new FleetgateError('Invalid', `${resource} names the object or its subresource twice`);
  }
  const group = qualifier?.toLowerCase().replace(VERSION_PREFIX_PATTERN, '');
  const groupResource = resolveGroupResource(type.toLowerCase(), group);

  // kubectl reads the text after the slash as a name. In RBAC rules, and so for many users, it is a subresource.
  const isSubresource = suffix !== undefined && !subresource && (name !== undefined || KNOWN_SUBRESOURCES.has(suffix));
  if (isSubresource) return { verb, ...groupResource, subresource: suffix, name, namespace };
  return { verb, ...groupResource, subresource, name: suffix ?? name, namespace };
}

function resolveGroupResource(type: string, group: string | undefined): GroupResource {
  if (type === '*') return { group: group ?? '*', resource: type };
  const builtIn = findBuiltInResource(type, group);
  if (builtIn) return builtIn;
  if (group !== undefined) return { group, resource: type };
  // A default of the core group would report a denial for a request that may be allowed.
  throw new FleetgateError(
    'Invalid',
    `${type} is not one of Kubernetes' own resources; add its API group, as in ${type}.example.com`,
  );
}
