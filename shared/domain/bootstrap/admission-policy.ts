import {
  formatServiceAccountUser,
  MANAGED_BY_LABEL,
  RECONCILER_ACCOUNT,
  SYSTEM_NAMESPACE,
} from '../clusters/managed-objects.ts';
import { RBAC_GROUP } from '../kubernetes/read-rbac.ts';

const POLICY_NAME = 'fleetgate-bindings';

/** The policy's CEL variables. Their names are part of the printed manifest. */
const CEL_VARIABLES = {
  isReconciler: `request.userInfo.username == '${formatServiceAccountUser(RECONCILER_ACCOUNT)}'`,
  // An admin applies the bootstrap, and would otherwise have to remove the policy to move or re-register a cluster.
  isBootstrap: `has(object.subjects) && object.subjects.all(subject, subject.kind == 'ServiceAccount'
    && has(subject.namespace) && subject.namespace == '${SYSTEM_NAMESPACE}' && subject.name == object.roleRef.name)`,
  // Controllers must be able to remove a finalizer from a binding that is being deleted.
  isLeaving: `oldObject != null && has(oldObject.metadata.deletionTimestamp)
    && object.?subjects.orValue([]) == oldObject.?subjects.orValue([])`,
};

/**
 * Builds a policy under which only the reconciler may bind Fleetgate's roles.
 * It needs Kubernetes 1.30 or later, and is the same for every instance.
 */
export function buildAdmissionPolicy() {
  const apiVersion = 'admissionregistration.k8s.io/v1';
  const metadata = { name: POLICY_NAME, labels: { [MANAGED_BY_LABEL]: 'fleetgate' } };
  const bindingWrites = {
    apiGroups: [RBAC_GROUP],
    apiVersions: ['*'],
    operations: ['CREATE', 'UPDATE'],
    resources: ['clusterrolebindings', 'rolebindings'],
  };
  const spec = {
    failurePolicy: 'Fail',
    matchConstraints: { resourceRules: [bindingWrites] },
    matchConditions: [
      {
        name: 'binds-a-fleetgate-role',
        expression: "object.roleRef.kind == 'ClusterRole' && object.roleRef.name.startsWith('fleetgate-')",
      },
    ],
    variables: Object.entries(CEL_VARIABLES).map(([name, expression]) => ({
      name,
      expression: expression.replace(/\s+/g, ' '),
    })),
    validations: [
      {
        expression: 'variables.isReconciler || variables.isBootstrap || variables.isLeaving',
        reason: 'Forbidden',
        message: "only Fleetgate's reconciler may bind a fleetgate- role; give access with `fleetgate grant`",
      },
    ],
  };
  return [
    { apiVersion, kind: 'ValidatingAdmissionPolicy', metadata, spec },
    {
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: { policyName: POLICY_NAME, validationActions: ['Deny'] },
    },
  ];
}
