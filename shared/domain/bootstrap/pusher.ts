import { crc32 } from 'node:zlib';
import packageJson from '../../../package.json' with { type: 'json' };
import type { Cluster } from '../clusters/schema.ts';
import { getScanIntervalMs } from '../clusters/state.ts';
import { PUSH_AUDIENCE, PUSHER_ACCOUNT } from './service-accounts.ts';

/** The address at which the cluster's pods reach the hub. */
export interface HubAddress {
  url: string;
  /** The hub's private CA, as PEM. */
  ca?: string;
}

const MOUNT_DIRECTORY = '/var/run/secrets/fleetgate';
/** Kubernetes issues no token with a shorter lifetime. */
const TOKEN_LIFETIME_SECONDS = 600;
const NONROOT_USER_ID = 65532;

/** Builds the CronJob that sends a cluster's RBAC to the hub, and a ConfigMap with `hub.ca` if that is set. */
export function buildPusherObjects(cluster: Cluster, metadata: { name: string }, hub: HubAddress): object[] {
  const podSpec = buildPodSpec(cluster, hub, metadata.name);
  const spec = {
    schedule: buildCronSchedule(getScanIntervalMs(cluster), cluster.metadata.name),
    concurrencyPolicy: 'Forbid',
    successfulJobsHistoryLimit: 1,
    failedJobsHistoryLimit: 1,
    jobTemplate: {
      spec: { backoffLimit: 1, activeDeadlineSeconds: TOKEN_LIFETIME_SECONDS, template: { spec: podSpec } },
    },
  };
  const cronJob = { apiVersion: 'batch/v1', kind: 'CronJob', metadata, spec };
  if (!hub.ca) return [cronJob];
  return [{ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'ca.crt': hub.ca } }, cronJob];
}

function buildPodSpec(cluster: Cluster, hub: HubAddress, caConfigMapName: string) {
  const env = [{ name: 'FLEETGATE_URL', value: hub.url }];
  const volumeSources: object[] = [
    { serviceAccountToken: { path: 'token', audience: PUSH_AUDIENCE, expirationSeconds: TOKEN_LIFETIME_SECONDS } },
  ];
  if (hub.ca) {
    env.push({ name: 'FLEETGATE_CA', value: `${MOUNT_DIRECTORY}/ca.crt` });
    volumeSources.push({ configMap: { name: caConfigMapName } });
  }

  const container = {
    name: 'push',
    image: cluster.spec.pusher?.image ?? `fleetgate:${packageJson.version}`,
    args: ['cluster', 'push', cluster.metadata.name, '--token-file', `${MOUNT_DIRECTORY}/token`],
    env,
    volumeMounts: [{ name: 'hub', mountPath: MOUNT_DIRECTORY, readOnly: true }],
    resources: { requests: { cpu: '50m', memory: '128Mi' }, limits: { memory: '1Gi' } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
  };
  return {
    serviceAccountName: PUSHER_ACCOUNT,
    restartPolicy: 'Never',
    nodeSelector: { 'kubernetes.io/os': 'linux' },
    securityContext: { runAsNonRoot: true, runAsUser: NONROOT_USER_ID, seccompProfile: { type: 'RuntimeDefault' } },
    containers: [container],
    volumes: [{ name: 'hub', projected: { sources: volumeSources } }],
  };
}

/**
 * Builds a schedule that runs at least once in every `intervalMs`. Its offset comes from a hash of `clusterName`, so
 * that the clusters of a fleet do not all push at the same time.
 */
export function buildCronSchedule(intervalMs: number, clusterName: string): string {
  const hash = crc32(clusterName);
  const intervalMinutes = intervalMs / 60_000;
  const minuteField = formatCronField({ maxStep: intervalMinutes, period: 60, hash });
  const hourField = intervalMinutes < 120 ? '*' : formatCronField({ maxStep: intervalMinutes / 60, period: 24, hash });
  return `${minuteField} ${hourField} * * *`;
}

/** Uses the largest step up to `maxStep` that divides `period`, so that the runs are evenly spaced. */
function formatCronField({ maxStep, period, hash }: { maxStep: number; period: number; hash: number }): string {
  let step = Math.min(Math.floor(maxStep), period);
  while (period % step !== 0) step--;
  const offset = hash % step;
  return step === period ? String(offset) : `${offset}-${period - 1}/${step}`;
}
