/** The form fields that describe a Kubernetes request in kubectl's terms, for the "where can I" and "who can" queries. */
import { resolveRequest } from '../../../shared/domain/rbac/resource-names.ts';
import type { ResourceAttributes } from '../../../shared/domain/rbac/rules.ts';
import type { RouteQuery } from '../routing/route.ts';
import { Options } from '../ui/field.tsx';
import { QueryField } from '../ui/query-form.tsx';

const SUGGESTED_VERBS = [
  'get',
  'list',
  'watch',
  'create',
  'update',
  'patch',
  'delete',
  'impersonate',
  'bind',
  'escalate',
  '*',
];
const SUGGESTED_RESOURCES = [
  'pods',
  'pods/exec',
  'pods/log',
  'deployments',
  'secrets',
  'configmaps',
  'services',
  'nodes',
  'rolebindings',
  '*',
];

export function RequestFields() {
  return (
    <>
      <QueryField label="Verb" name="verb" list="verbs" placeholder="create" required />
      <QueryField label="Resource" name="resource" list="resources" placeholder="deployments" required />
      <QueryField label="Namespace" name="namespace" placeholder="Any" />
      <QueryField label="Cluster labels" name="labels" placeholder="Any, or env=prod" />
      <datalist id="verbs">
        <Options options={SUGGESTED_VERBS} />
      </datalist>
      <datalist id="resources">
        <Options options={SUGGESTED_RESOURCES} />
      </datalist>
    </>
  );
}

/** Returns undefined unless the query has both `verb` and `resource`. Throws if `resource` is unknown. */
export function parseResourceAttributes({ verb, resource, namespace }: RouteQuery): ResourceAttributes | undefined {
  return verb && resource ? resolveRequest({ verb, resource, namespace }) : undefined;
}
