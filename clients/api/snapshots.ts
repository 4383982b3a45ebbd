import type { ClusterResponse } from '../../shared/api/clusters.ts';
import { waitForSync } from './clusters.ts';
import type { HubConnection } from './connection.ts';
import { prepareLargeBody, type SendPart } from './upload.ts';

export interface SnapshotOptions {
  /** The name of another authorizer, whose bindings count beside the cluster's own. */
  source?: string;
  /** When the objects were read. The hub rejects a snapshot that is older than the one that it has. */
  takenAt?: Date;
  kubernetesVersion?: string;
}

export function createSnapshotMethods(connection: HubConnection) {
  const { callRoute } = connection;
  return {
    /** Indexes a Kubernetes `List` of roles and bindings, of any size. It sends only the fields that decide access. */
    async putSnapshot(cluster: string, list: unknown, options: SnapshotOptions = {}): Promise<ClusterResponse> {
      // The schemas load here, so that no other method pays for them.
      const { parseRbacList } = await import('../../shared/domain/rbac/objects.ts');
      const sendPart: SendPart = (part) =>
        callRoute('PUT /api/clusters/:cluster/uploads/:upload/:part', { ...part, params: { cluster, ...part.params } });
      const request = await prepareLargeBody({ apiVersion: 'v1', kind: 'List', items: parseRbacList(list) }, sendPart);
      const query = { ...request.query, ...options, takenAt: options.takenAt?.toISOString() };
      const response = await callRoute('PUT /api/clusters/:cluster/snapshot', {
        ...request,
        params: { cluster },
        query,
      });
      return waitForSync(connection, cluster, response);
    },
  };
}
