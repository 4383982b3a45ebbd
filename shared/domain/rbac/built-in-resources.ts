/** The resources that Kubernetes itself defines. A fleet has no single discovery API that could list them. */

export interface GroupResource {
  group: string;
  resource: string;
}

/** Each API group has a list of `plural` or `plural:shortName` entries, separated by white space. */
const RESOURCES_BY_GROUP = {
  '': `bindings configmaps:cm endpoints:ep events:ev limitranges:limits namespaces:ns nodes:no persistentvolumeclaims:pvc
    persistentvolumes:pv pods:po podtemplates replicationcontrollers:rc resourcequotas:quota secrets serviceaccounts:sa
    services:svc users groups`,
  apps: 'controllerrevisions daemonsets:ds deployments:deploy replicasets:rs statefulsets:sts',
  autoscaling: 'horizontalpodautoscalers:hpa',
  batch: 'cronjobs:cj jobs',
  policy: 'poddisruptionbudgets:pdb',
  'admissionregistration.k8s.io': `mutatingwebhookconfigurations validatingadmissionpolicies
    validatingadmissionpolicybindings validatingwebhookconfigurations`,
  'apiextensions.k8s.io': 'customresourcedefinitions:crd',
  'apiregistration.k8s.io': 'apiservices',
  'authentication.k8s.io': 'selfsubjectreviews tokenreviews',
  'authorization.k8s.io':
    'localsubjectaccessreviews selfsubjectaccessreviews selfsubjectrulesreviews subjectaccessreviews',
  'certificates.k8s.io': 'certificatesigningrequests:csr',
  'coordination.k8s.io': 'leases',
  'discovery.k8s.io': 'endpointslices',
  'flowcontrol.apiserver.k8s.io': 'flowschemas prioritylevelconfigurations',
  'networking.k8s.io': 'ingressclasses ingresses:ing ipaddresses:ip networkpolicies:netpol servicecidrs',
  'node.k8s.io': 'runtimeclasses',
  'rbac.authorization.k8s.io': 'clusterrolebindings clusterroles rolebindings roles',
  'resource.k8s.io': 'deviceclasses resourceclaims resourceclaimtemplates resourceslices',
  'scheduling.k8s.io': 'priorityclasses:pc',
  'storage.k8s.io':
    'csidrivers csinodes csistoragecapacities storageclasses:sc volumeattachments volumeattributesclasses:vac',
};

/** Finds a resource by its plural, singular or short name. Without `requestedGroup`, it searches every API group. */
export function findBuiltInResource(name: string, requestedGroup: string | undefined): GroupResource | undefined {
  for (const [group, entries] of Object.entries(RESOURCES_BY_GROUP)) {
    if (requestedGroup !== undefined && requestedGroup !== group) continue;
    for (const entry of entries.split(/\s+/)) {
      const [plural = '', shortName] = entry.split(':');
      if (listResourceNames(plural, shortName).includes(name)) return { group, resource: plural };
    }
  }
  return undefined;
}

function listResourceNames(plural: string, shortName: string | undefined): string[] {
  const singular = plural.replace(/ies$/, 'y').replace(/(ss)es$|s$/, '$1');
  return shortName ? [plural, singular, shortName, `${shortName}s`] : [plural, singular];
}
