import * as z from 'zod';
import { toPublicError } from '../../platform/errors/public-error.ts';
import { computeDigest } from '../../platform/hashing/digest.ts';
import { parseSchema } from '../../platform/validation/validate.ts';
import { getCluster } from '../clusters/repository.ts';
import { type NamespaceList, saveNamespaces } from '../clusters/state-repository.ts';
import type { ClusterNamespace } from '../clusters/status-schema.ts';
import type { SyncResult } from '../clusters/sync-request.ts';
import type { KubernetesApi } from '../kubernetes/api.ts';
import { connectForSync } from './connect.ts';
import type { SyncDependencies, SyncRun } from './sync-run.ts';

const LOOKUP_TIMEOUT_MS = 5000;
const POD_SECURITY_LABEL = 'pod-security.kubernetes.io/enforce';

const namespaceSchema = z.object({
  metadata: z.object({
    name: z.string().max(63),
    labels: z.object({ [POD_SECURITY_LABEL]: z.string().max(63).optional() }).nullish(),
  }),
});

function listNamespaces(api: KubernetesApi): Promise<ClusterNamespace[]> {
  return api.list('/api/v1/namespaces', (item) => {
    const { name, labels } = parseSchema(namespaceSchema, item).metadata;
    return { name, podSecurity: labels?.[POD_SECURITY_LABEL] };
  });
}

/** Lists the cluster's namespaces, and stores them if they have changed. */
export async function refreshNamespaces({ table, cluster, state }: SyncRun, api: KubernetesApi) {
  const list: NamespaceList = { uid: cluster.metadata.uid, items: await listNamespaces(api) };
  const digest = computeDigest(list);
  if (digest !== state.namespacesDigest) await saveNamespaces(table, cluster.metadata.name, list);
  state.namespacesDigest = digest;
  return list.items;
}

/** Reads namespaces for the admission of a Grant, since they may have been created or labelled after the last run. */
export async function lookUpNamespaces(
  dependencies: SyncDependencies,
  clusterName: string,
  names: string[],
): Promise<SyncResult> {
  const cluster = await getCluster(dependencies.table.reader, clusterName);
  if (!cluster) return { outcome: 'refused', message: `cluster ${clusterName} does not exist` };
  try {
    const api = await connectForSync(dependencies, cluster, AbortSignal.timeout(LOOKUP_TIMEOUT_MS));
    const requestedNames = new Set(names);
    return { outcome: 'done', namespaces: (await listNamespaces(api)).filter(({ name }) => requestedNames.has(name)) };
  } catch (error) {
    return { outcome: 'failed', message: toPublicError(error, `namespaces of ${clusterName}`).message };
  }
}
