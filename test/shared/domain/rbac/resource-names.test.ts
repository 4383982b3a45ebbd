import { expect, it } from 'vitest';
import { resolveRequest } from '../../../../shared/domain/rbac/resource-names.ts';

it.each([
  [{ resource: 'pods' }, { group: '', resource: 'pods' }],
  [{ resource: 'deploy' }, { group: 'apps', resource: 'deployments' }],
  [{ resource: 'Deployment.v1.apps' }, { group: 'apps', resource: 'deployments' }],
  [{ resource: 'ingress' }, { group: 'networking.k8s.io', resource: 'ingresses' }],
  [{ resource: 'networkpolicy' }, { group: 'networking.k8s.io', resource: 'networkpolicies' }],
  [{ resource: 'services.serving.knative.dev' }, { group: 'serving.knative.dev', resource: 'services' }],
  [{ resource: 'pods/exec' }, { group: '', resource: 'pods', subresource: 'exec' }],
  [{ resource: 'secrets/db.prod' }, { group: '', resource: 'secrets', name: 'db.prod' }],
  [
    { resource: 'secrets', name: 'token' },
    { group: '', resource: 'secrets', name: 'token' },
  ],
  [
    { resource: 'pods/web', subresource: 'log' },
    { group: '', resource: 'pods', name: 'web', subresource: 'log' },
  ],
  [{ resource: 'nodes/metrics' }, { group: '', resource: 'nodes', subresource: 'metrics' }],
  [{ resource: '*' }, { group: '*', resource: '*' }],
])('resolves %j to %j', (requestArguments, expected) => {
  expect(resolveRequest({ verb: 'get', ...requestArguments })).toEqual({ verb: 'get', ...expected });
});

it.each([
  ['certificates', 'add its API group'],
  ['undefineds', 'add its API group'],
  ['/healthz', 'is not a resource'],
])('rejects %s instead of assuming an API group', (resource, message) => {
  expect(() => resolveRequest({ verb: 'get', resource })).toThrow(message);
});
