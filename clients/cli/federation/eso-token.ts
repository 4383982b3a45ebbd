import type { ServiceAccount } from '../../../shared/domain/federation/workload.ts';

const RBAC_API_GROUP = 'rbac.authorization.k8s.io';
const KUSTOMIZE_DIRECTORY = '/var/run/refresh';

/** This lifetime covers many missed runs of the CronJob, and is below the 24 hours to which EKS and AKS limit tokens. */
const TOKEN_LIFETIME_SECONDS = 3 * 3600;

interface TokenRefreshOptions {
  account: ServiceAccount;
  /** The name of the Secret, and of the objects that refresh it. */
  name: string;
  audience: string;
  image: string;
}

/**
 * Builds a Secret from which ESO reads its token, and a CronJob that copies a projected token into that Secret.
 * The CronJob runs `kubectl apply -k`, which needs neither a shell in the image nor permission to create tokens, and
 * does not put the token on a command line.
 */
export function buildTokenRefreshManifests(options: TokenRefreshOptions): object[] {
  const { account, name } = options;
  const { namespace } = account;
  const metadata = { name, namespace };
  // ESO's webhook provider rejects a Secret without this label.
  const labels = { 'external-secrets.io/type': 'webhook' };
  const kustomization = {
    secretGenerator: [{ name, namespace, files: ['token'], options: { labels, disableNameSuffixHash: true } }],
  };

  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: account.name, namespace } },
    { apiVersion: 'v1', kind: 'Secret', metadata: { ...metadata, labels } },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'kustomization.yaml': JSON.stringify(kustomization) } },
    {
      apiVersion: `${RBAC_API_GROUP}/v1`,
      kind: 'Role',
      metadata,
      rules: [{ apiGroups: [''], resources: ['secrets'], resourceNames: [name], verbs: ['get', 'patch'] }],
    },
    {
      apiVersion: `${RBAC_API_GROUP}/v1`,
      kind: 'RoleBinding',
      metadata,
      roleRef: { apiGroup: RBAC_API_GROUP, kind: 'Role', name },
      subjects: [{ kind: 'ServiceAccount', ...account }],
    },
    {
      apiVersion: 'batch/v1',
      kind: 'CronJob',
      metadata,
      spec: {
        schedule: '*/15 * * * *',
        concurrencyPolicy: 'Replace',
        successfulJobsHistoryLimit: 1,
        jobTemplate: { spec: { template: { spec: buildPodSpec(options) } } },
      },
    },
  ];
}

function buildPodSpec({ account, name, audience, image }: TokenRefreshOptions) {
  const tokenSource = { serviceAccountToken: { audience, expirationSeconds: TOKEN_LIFETIME_SECONDS, path: 'token' } };
  const container = {
    name: 'refresh',
    image,
    // A client-side apply would copy the token into an annotation.
    command: ['kubectl', 'apply', '--server-side', '--force-conflicts', '--kustomize', KUSTOMIZE_DIRECTORY],
    volumeMounts: [{ name: 'refresh', mountPath: KUSTOMIZE_DIRECTORY, readOnly: true }],
    resources: { requests: { cpu: '10m', memory: '64Mi' }, limits: { memory: '256Mi' } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
  };
  return {
    serviceAccountName: account.name,
    restartPolicy: 'OnFailure',
    securityContext: { runAsNonRoot: true, runAsUser: 65532, seccompProfile: { type: 'RuntimeDefault' } },
    containers: [container],
    volumes: [{ name: 'refresh', projected: { sources: [tokenSource, { configMap: { name } }] } }],
  };
}
