import type { ClusterResponse } from '../../../shared/api/clusters.ts';
import type { KubernetesApi } from '../../../shared/domain/kubernetes/api.ts';
import { readRbac } from '../../../shared/domain/kubernetes/read-rbac.ts';
import type { RbacObject } from '../../../shared/domain/rbac/objects.ts';
import type { Clock } from '../../../shared/platform/clock/clock.ts';
import { decodeText } from '../../../shared/platform/documents/decode-text.ts';
import type { Client } from '../../api/index.ts';
import { connectContext } from '../../kube-context/connect.ts';
import { type ContextChoice, loadKubeContext } from '../../kube-context/kube-context.ts';
import { connectHub, findHub } from '../../login/hub-connection.ts';
import { readInput } from '../input/input.ts';
import { printProgress } from '../output/output.ts';
import { type ContextAddress, isSameCa, requireSameCluster } from './addresses.ts';
import { printPhase } from './readiness.ts';

type PushFlags = ContextChoice & { tokenFile?: string; server?: string };

interface RbacSnapshot {
  objects: RbacObject[];
  /** The time at which the read started. */
  takenAt: Date;
  kubernetesVersion?: string;
}

export async function pushCluster(clusterId: string, flags: PushFlags, clock: Clock): Promise<void> {
  const fileToken = flags.tokenFile && decodeText(await readInput(flags.tokenFile)).trim();
  const target = await findHub(clock);
  const hub = await connectHub({ ...target, token: fileToken ?? target.token });
  const context = loadKubeContext(flags);
  const { api, server, ca } = await connectContext(context);
  await verifyAdminContext(hub, clusterId, { name: context.name, server: flags.server ?? server, ca });

  const snapshot = await readSnapshot(api, clock);
  printProgress(`Read ${snapshot.objects.length} roles and bindings from ${server}`);
  printPhase(await sendSnapshot(hub, clusterId, snapshot));
}

export async function readSnapshot(api: KubernetesApi, clock: Clock): Promise<RbacSnapshot> {
  const takenAt = new Date(clock.now());
  const [version, objects] = await Promise.all([
    api.request<{ gitVersion?: string }>('GET', '/version'),
    readRbac(api),
  ]);
  return { objects, takenAt, kubernetesVersion: version.gitVersion };
}

export function sendSnapshot(hub: Client, clusterId: string, snapshot: RbacSnapshot): Promise<ClusterResponse> {
  const { objects, takenAt, kubernetesVersion } = snapshot;
  return hub.putSnapshot(clusterId, { kind: 'List', items: objects }, { takenAt, kubernetesVersion });
}

/**
 * Throws if the caller is an admin and `context` points to another cluster, as an admin's current context can.
 * A pusher is not checked: it is configured for one cluster, and has no permission to read its Cluster.
 */
async function verifyAdminContext(hub: Client, clusterId: string, context: ContextAddress): Promise<void> {
  const { role } = await hub.whoami();
  if (role !== 'admin') return;
  const cluster = await hub.get('clusters', clusterId);
  if (cluster.spec.caBundle && !isSameCa(cluster.spec.caBundle, context.ca)) requireSameCluster(cluster, context);
}
