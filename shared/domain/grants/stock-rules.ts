/** The rules of `view` and `admin` in Kubernetes 1.34. They are the default until a cluster has reported its own. */
import type { Rule } from '../rbac/rules.ts';

export const READ_VERBS = ['get', 'list', 'watch'];
export const WRITE_VERBS = ['create', 'delete', 'deletecollection', 'patch', 'update'];

/** Builds one rule for each API group. Each value of `resourcesByGroup` is a list separated by white space. */
export function buildRules(verbs: string[], resourcesByGroup: Record<string, string>): Rule[] {
  return Object.entries(resourcesByGroup).map(([group, resources]) => ({
    apiGroups: [group],
    resources: resources.split(/\s+/),
    verbs,
  }));
}

export const VIEW_RULES = buildRules(READ_VERBS, {
  '': `bindings configmaps endpoints events limitranges namespaces namespaces/status persistentvolumeclaims
    persistentvolumeclaims/status pods pods/log pods/status replicationcontrollers replicationcontrollers/scale
    replicationcontrollers/status resourcequotas resourcequotas/status serviceaccounts services services/status`,
  apps: `controllerrevisions daemonsets daemonsets/status deployments deployments/scale deployments/status replicasets
    replicasets/scale replicasets/status statefulsets statefulsets/scale statefulsets/status`,
  autoscaling: 'horizontalpodautoscalers horizontalpodautoscalers/status',
  batch: 'cronjobs cronjobs/status jobs jobs/status',
  'discovery.k8s.io': 'endpointslices',
  'networking.k8s.io': 'ingresses ingresses/status networkpolicies',
  policy: 'poddisruptionbudgets poddisruptionbudgets/status',
  'resource.k8s.io': 'resourceclaims resourceclaims/status resourceclaimtemplates',
});

export const ADMIN_RULES = [
  ...VIEW_RULES,
  ...buildRules([...READ_VERBS, ...WRITE_VERBS], {
    '': `configmaps events persistentvolumeclaims pods pods/attach pods/exec pods/portforward pods/proxy
      replicationcontrollers replicationcontrollers/scale secrets serviceaccounts services services/proxy`,
    apps: 'daemonsets deployments deployments/scale replicasets replicasets/scale statefulsets statefulsets/scale',
    autoscaling: 'horizontalpodautoscalers',
    batch: 'cronjobs jobs',
    'coordination.k8s.io': 'leases',
    'networking.k8s.io': 'ingresses networkpolicies',
    policy: 'poddisruptionbudgets',
    'rbac.authorization.k8s.io': 'rolebindings roles',
    'resource.k8s.io': 'resourceclaims resourceclaimtemplates',
  }),
  ...buildRules(['create'], {
    '': 'pods/eviction serviceaccounts/token',
    'authorization.k8s.io': 'localsubjectaccessreviews',
  }),
  ...buildRules(['impersonate'], { '': 'serviceaccounts' }),
];
