import type { Cluster } from './schema.ts';
import type { ClusterStatus } from './status-schema.ts';

/** A managed Kubernetes service. A cluster belongs to it if its login method, its version or a host name matches. */
interface Platform {
  authorizer: string;
  loginMethod?: string;
  versionPattern?: RegExp;
  hostPattern: RegExp;
}

const PLATFORMS: Platform[] = [
  {
    authorizer: 'EKS access policies',
    loginMethod: 'eks',
    versionPattern: /-eks-/,
    hostPattern: /\.eks\.amazonaws\.com(\.cn)?$/,
  },
  { authorizer: 'Google Cloud IAM', versionPattern: /-gke\./, hostPattern: /\.gke\.goog$/ },
  {
    authorizer: 'Azure RBAC',
    loginMethod: 'aks',
    hostPattern: /\.(azmk8s\.io|aks\.containerservice\.azure\.us|azk8s\.cn)$/,
  },
];

/** Returns a warning if the cluster's platform can allow requests outside Kubernetes RBAC and `sources` is empty. */
export function describeExternalAuthorizer(
  { spec }: Pick<Cluster, 'spec'>,
  { kubernetesVersion = '', sources }: Pick<ClusterStatus, 'kubernetesVersion' | 'sources'>,
): string | undefined {
  if (sources.length > 0) return undefined;
  const platform = detectPlatform(spec, kubernetesVersion);
  if (!platform) return undefined;
  return (
    `access through ${platform.authorizer} is not Kubernetes RBAC, so the hub cannot see it; ` +
    'add it with `fleetgate cluster import --source`'
  );
}

function detectPlatform(spec: Cluster['spec'], kubernetesVersion: string): Platform | undefined {
  const hostnames = [spec.server, spec.endpoint].flatMap((url) => (url ? new URL(url).hostname : []));
  const identityLogins = (spec.identities ?? []).map(({ login }) => login);
  const loginMethods = [spec.scanner, ...identityLogins].flatMap((login) => Object.keys(login ?? {}));
  return PLATFORMS.find(
    ({ loginMethod = '', versionPattern, hostPattern }) =>
      loginMethods.includes(loginMethod) ||
      versionPattern?.test(kubernetesVersion) ||
      hostnames.some((hostname) => hostPattern.test(hostname)),
  );
}
