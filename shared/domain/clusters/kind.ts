import { API_VERSION } from '../resources/fields.ts';
import type { Kind } from '../resources/kind.ts';
import { type Cluster, clusterSchema } from './schema.ts';
import { clusterStatusSchema } from './status-schema.ts';
import { CLUSTER_STORAGE, type ClusterServerFields } from './storage.ts';

export const clusterKind: Kind<Cluster, ClusterServerFields> = {
  ...CLUSTER_STORAGE,
  apiVersion: API_VERSION,
  plural: 'clusters',
  schema: clusterSchema,
  statusSchema: clusterStatusSchema,
};
