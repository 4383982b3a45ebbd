import type { Resource } from './kind.ts';

/** Records the apply set of a resource. It is an annotation, because reviews show a cluster's labels. */
const SET_ANNOTATION = 'fleetgate.dev/set';

export function getApplySet({ metadata }: Pick<Resource, 'metadata'>): string | undefined {
  return metadata.annotations?.[SET_ANNOTATION];
}

export function assignApplySet<R extends Resource>(resource: R, setName: string | undefined): R {
  if (setName === undefined) return resource;
  const annotations = { ...resource.metadata.annotations, [SET_ANNOTATION]: setName };
  return { ...resource, metadata: { ...resource.metadata, annotations } };
}
