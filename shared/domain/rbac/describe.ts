import type { ResourceAttributes } from './rules.ts';

/** Formats a request in kubectl's syntax, such as `create deployments.apps/scale web in payments`. */
export function describeRequest({ verb, group, resource, subresource, name, namespace }: ResourceAttributes): string {
  const qualifiedResource = [resource, group].filter(Boolean).join('.');
  const target = [qualifiedResource, subresource].filter(Boolean).join('/');
  return [verb, target, name, namespace && `in ${namespace}`].filter(Boolean).join(' ');
}
