/** What kubectl and client-go read before they create a review. None of it is secret. */
import { REVIEW_KIND, REVIEW_RESOURCE, REVIEW_VERSION } from '../../shared/domain/reviews/protocol.ts';

/** Returns the documents of one API group, by path. */
export function buildDiscoveryDocuments(group: string): Record<string, object> {
  const groupVersion = `${group}/${REVIEW_VERSION}`;
  const version = { groupVersion, version: REVIEW_VERSION };
  const apiGroup = { name: group, versions: [version], preferredVersion: version };
  const resource = {
    name: REVIEW_RESOURCE,
    singularName: REVIEW_KIND.toLowerCase(),
    shortNames: ['scar'],
    kind: REVIEW_KIND,
    namespaced: false,
    verbs: ['create'],
  };
  const operation = {
    'x-kubernetes-group-version-kind': { group, version: REVIEW_VERSION, kind: REVIEW_KIND },
    parameters: [{ name: 'fieldValidation', in: 'query', schema: { type: 'string' } }],
  };
  return {
    '/api': { kind: 'APIVersions', versions: [] },
    '/apis': { apiVersion: 'v1', kind: 'APIGroupList', groups: [apiGroup] },
    [`/apis/${group}`]: { apiVersion: 'v1', kind: 'APIGroup', ...apiGroup },
    [`/apis/${groupVersion}`]: { apiVersion: 'v1', kind: 'APIResourceList', groupVersion, resources: [resource] },
    '/openapi/v3': { paths: { [`apis/${groupVersion}`]: { serverRelativeURL: `/openapi/v3/apis/${groupVersion}` } } },
    [`/openapi/v3/apis/${groupVersion}`]: {
      openapi: '3.0.0',
      info: { title: REVIEW_KIND, version: REVIEW_VERSION },
      paths: {
        [`/apis/${groupVersion}/${REVIEW_RESOURCE}`]: {
          post: { ...operation, responses: { 201: { description: 'The clusters that the caller can reach' } } },
          // kubectl leaves validation to the server only if it finds `fieldValidation` on a PATCH operation.
          patch: { ...operation, responses: { 405: { description: 'A review can only be created' } } },
        },
      },
    },
  };
}
