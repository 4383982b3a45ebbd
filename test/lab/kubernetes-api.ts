import { type RequestOptions, sendRequest, sendRequestExpectingOk } from './request.ts';

export const RBAC_PATH = '/apis/rbac.authorization.k8s.io/v1';

export interface KubernetesObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; [field: string]: unknown };
  [field: string]: unknown;
}

/** The path is correct only for a kind whose plural is its name plus "s". */
function getObjectPath({ apiVersion, kind, metadata }: KubernetesObject): string {
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  const scope = metadata.namespace ? `/namespaces/${metadata.namespace}` : '';
  return `${root}${scope}/${kind.toLowerCase()}s/${encodeURIComponent(metadata.name)}`;
}

/** Calls the API server at `url` with `credentials.token`, unless the options of a call have their own `token`. */
export function createKubernetesApi(url: string, credentials: { ca: string; token: string }) {
  const callApi = (path: string, options?: RequestOptions) =>
    sendRequestExpectingOk(url + path, { ...credentials, ...options });

  return {
    /** Returns the JSON body, and throws unless the status is 2xx. */
    callApi,
    /** Returns the response, whatever its status. */
    sendRequest: (path: string, options?: RequestOptions) => sendRequest(url + path, { ...credentials, ...options }),

    /** Applies the objects in order, with server-side apply. */
    async applyObjects(...objects: KubernetesObject[]): Promise<void> {
      const headers = { 'content-type': 'application/apply-patch+yaml' };
      for (const body of objects) {
        await callApi(`${getObjectPath(body)}?fieldManager=lab&force=true`, { method: 'PATCH', headers, body });
      }
    },

    async deleteObjects(...objects: KubernetesObject[]): Promise<void> {
      for (const object of objects) await callApi(getObjectPath(object), { method: 'DELETE' });
    },

    /** Returns the result of a SubjectAccessReview. */
    async isAllowed(user: string, groups: string[], resourceAttributes: object): Promise<boolean> {
      const body = { spec: { user, groups, resourceAttributes } };
      return (await callApi('/apis/authorization.k8s.io/v1/subjectaccessreviews', { body })).status.allowed;
    },

    /** Creates a bound token for an existing ServiceAccount. */
    async createServiceAccountToken(namespace: string, name: string, audiences?: string[]): Promise<string> {
      const body = { spec: { audiences, expirationSeconds: 3600 } };
      return (await callApi(`/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`, { body })).status.token;
    },
  };
}

export type KubernetesApi = ReturnType<typeof createKubernetesApi>;
