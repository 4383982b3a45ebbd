/** Applies the hub's bootstrap manifest to a cluster, as `kubectl apply --server-side` would. */
import pRetry from 'p-retry';
import type { ClusterTokens } from '../../../shared/domain/bootstrap/schema.ts';
import type { TokenAccount } from '../../../shared/domain/bootstrap/service-accounts.ts';
import { INSTANCE_LABEL, PROXY_ACCOUNT } from '../../../shared/domain/clusters/managed-objects.ts';
import { hasUpstreamStatus, type KubernetesApi } from '../../../shared/domain/kubernetes/api.ts';
import { RBAC_GROUP } from '../../../shared/domain/kubernetes/read-rbac.ts';
import { parseDocuments } from '../../../shared/platform/documents/parse-documents.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';

const TOKEN_RETRY_OPTIONS = { retries: Infinity, minTimeout: 50, maxTimeout: 1000, maxRetryTime: 60_000 };

type StringMap = Record<string, string | undefined>;

/** A Kubernetes object of the bootstrap manifest. */
export interface BootstrapObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; uid?: string; labels?: StringMap; annotations?: StringMap };
  data?: StringMap;
}

export function readBootstrap(manifest: string): BootstrapObject[] {
  return parseDocuments(manifest, 'the bootstrap manifest') as BootstrapObject[];
}

/** Callers run this check before they change anything on the hub or in the cluster. */
export async function requireClusterAdmin(api: KubernetesApi, contextName: string): Promise<void> {
  const resourceAttributes = { verb: 'create', group: RBAC_GROUP, resource: 'clusterrolebindings' };
  const path = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';
  const { status } = await api.request<{ status?: { allowed?: boolean } }>('POST', path, {
    spec: { resourceAttributes },
  });
  if (status?.allowed) return;
  throw new FleetgateError(
    'Forbidden',
    `context ${contextName} may not create ClusterRoleBindings; use that of a cluster admin`,
  );
}

/** Applies `objects`, and returns the tokens of `accounts` once Kubernetes has issued them. */
export async function installBootstrap(
  api: KubernetesApi,
  objects: BootstrapObject[],
  accounts: TokenAccount[],
): Promise<ClusterTokens> {
  const uidByServiceAccount = new Map<string, string | undefined>();
  for (const object of objects.filter(({ kind }) => kind !== 'Secret')) {
    if (await isOwnedByReconciler(api, object)) continue;
    const { metadata } = await applyObject(api, object);
    if (object.kind === 'ServiceAccount') uidByServiceAccount.set(metadata.name, metadata.uid);
  }

  const tokens: ClusterTokens = {};
  for (const { account, secret: secretName, field } of accounts) {
    const secret = buildTokenSecret(objects, secretName, uidByServiceAccount.get(account));
    tokens[field] = await waitForToken(api, secret);
  }
  return tokens;
}

/** Deletes `objects` in reverse order, and ignores those that do not exist. */
export async function deleteObjects(api: KubernetesApi, objects: BootstrapObject[]): Promise<void> {
  for (const object of objects.toReversed()) {
    await api.request('DELETE', `${getObjectPath(object)}?propagationPolicy=Background`).catch(ignoreMissingObject);
  }
}

export function getObjectPath({ apiVersion, kind, metadata }: BootstrapObject): string {
  const groupPath = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  const namespacePath = metadata.namespace ? `/namespaces/${metadata.namespace}` : '';
  return `${groupPath}${namespacePath}/${kind.toLowerCase()}s/${metadata.name}`;
}

function applyObject(api: KubernetesApi, object: BootstrapObject): Promise<BootstrapObject> {
  const path = `${getObjectPath(object)}?fieldManager=fleetgate-bootstrap&force=true`;
  return api.request('PATCH', path, object, 'application/apply-patch+yaml');
}

/**
 * Whether `object` is the proxy's ClusterRole and this hub has already installed it. The reconciler lists in that role
 * the subjects that the proxy may impersonate, so applying the role again would revoke the access of all of them.
 */
async function isOwnedByReconciler(api: KubernetesApi, object: BootstrapObject): Promise<boolean> {
  if (object.kind !== 'ClusterRole' || object.metadata.name !== PROXY_ACCOUNT) return false;
  const liveObject = await api.request<BootstrapObject>('GET', getObjectPath(object)).catch(ignoreMissingObject);
  return liveObject?.metadata.labels?.[INSTANCE_LABEL] === object.metadata.labels?.[INSTANCE_LABEL];
}

/**
 * Copies the Secret `name` from `objects`, and annotates it with the uid of its ServiceAccount. Without the uid,
 * Kubernetes could delete this Secret while it cleans up after a deleted ServiceAccount of the same name.
 */
function buildTokenSecret(objects: BootstrapObject[], name: string, accountUid: string | undefined): BootstrapObject {
  const secret = structuredClone(objects.find(({ kind, metadata }) => kind === 'Secret' && metadata.name === name));
  if (!secret) throw new FleetgateError('Invalid', `the bootstrap manifest has no Secret ${name}`);
  if (secret.metadata.annotations) secret.metadata.annotations['kubernetes.io/service-account.uid'] = accountUid;
  return secret;
}

/** Applies `secret` repeatedly until the token controller has filled in its token. */
function waitForToken(api: KubernetesApi, secret: BootstrapObject): Promise<string> {
  const missingTokenError = new FleetgateError(
    'UpstreamFailed',
    `Kubernetes put no token in Secret ${secret.metadata.name} within a minute; is its controller manager running?`,
  );
  async function readToken(): Promise<string> {
    const { data } = await applyObject(api, secret);
    if (!data?.token) throw missingTokenError;
    return atob(data.token);
  }
  return pRetry(readToken, { ...TOKEN_RETRY_OPTIONS, shouldRetry: ({ error }) => error === missingTokenError });
}

function ignoreMissingObject(error: unknown): undefined {
  if (!hasUpstreamStatus(error, 404)) throw error;
}
