import { IMPERSONATE_MASTERS } from '../clusters/managed-objects.ts';
import type { TokenPurpose } from '../clusters/modes.ts';
import { RBAC_GROUP } from '../kubernetes/read-rbac.ts';
import { RBAC_KINDS } from '../rbac/objects.ts';
import type { ResourceAttributes, Rule } from '../rbac/rules.ts';
import { RECONCILER_RULES } from './managed-roles.ts';

/** The requests that the cluster must allow, and must deny, for the ServiceAccount of a token. */
interface TokenRequirement {
  required: ResourceAttributes[];
  forbidden?: ResourceAttributes[];
}

export const TOKEN_REQUIREMENTS: Record<TokenPurpose, TokenRequirement> = {
  scanner: {
    required: [
      ...RBAC_KINDS.map((kind) => ({ verb: 'list', group: RBAC_GROUP, resource: `${kind.toLowerCase()}s` })),
      { verb: 'list', resource: 'namespaces' },
    ],
  },
  proxy: {
    required: [{ verb: 'impersonate', group: 'authentication.k8s.io', resource: 'uids' }],
    forbidden: [IMPERSONATE_MASTERS, { verb: 'list', resource: 'secrets' }],
  },
  reconciler: { required: RECONCILER_RULES.flatMap(expandRule) },
};

/** Lists each request that a rule for one API group allows. */
function expandRule({ verbs, apiGroups, resources, resourceNames = [''] }: Rule): ResourceAttributes[] {
  const group = apiGroups[0];
  return verbs.flatMap((verb) =>
    resources.flatMap((resource) => resourceNames.map((name) => ({ verb, group, resource, name }))),
  );
}
