import { structuredPatch } from 'diff';
import { dump } from 'js-yaml';
import type { Resource } from './kind.ts';

/** Returns the lines of a unified diff between two versions of a resource, without the fields that the hub sets. */
export function diffResources(before: Resource | undefined, after: Resource | undefined): string[] {
  const beforeYaml = formatDeclaredFields(before);
  const afterYaml = formatDeclaredFields(after);
  const { hunks } = structuredPatch('', '', beforeYaml, afterYaml, '', '', { context: 3 });
  return hunks.flatMap(({ lines }, index) => (index > 0 ? ['...', ...lines] : lines));
}

function formatDeclaredFields(resource: Resource | undefined): string {
  if (!resource) return '';
  const { uid, resourceVersion, creationTimestamp, ...metadata } = resource.metadata;
  return dump({ metadata, spec: resource.spec }, { sortKeys: true, noRefs: true, lineWidth: -1, skipInvalid: true });
}
