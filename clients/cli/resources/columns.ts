import type { ClusterResponse } from '../../../shared/api/clusters.ts';
import type { GrantResponse } from '../../../shared/api/grants.ts';
import type { FederationAuthorization } from '../../../shared/domain/federation/authorization-schema.ts';
import type { FederationServer } from '../../../shared/domain/federation/server-schema.ts';
import { getQualifiedName } from '../../../shared/domain/resources/kind.ts';
import type { ResourceResponse } from '../../../shared/domain/resources/results.ts';
import type { AnySecretStore } from '../../../shared/domain/secret-stores/schema.ts';
import type { Issuer } from '../../api/index.ts';
import { formatLabels, truncateToSeconds } from '../output/format.ts';
import type { OutputColumns } from '../output/output.ts';
import { formatResourceReference } from './kind-names.ts';

const SECRET_STORE_COLUMNS: OutputColumns<AnySecretStore> = {
  PROVIDER: ({ spec }) => Object.keys(spec.provider).join(),
};

const COLUMNS_BY_KIND: Record<string, OutputColumns<never>> = {
  Issuer: {
    TYPE: ({ spec }) => spec.type,
    URL: ({ spec }) => spec.issuerURL,
    AUDIENCES: ({ spec }) => spec.audiences?.join(),
  } satisfies OutputColumns<Issuer>,
  Cluster: {
    MODE: ({ spec }) => spec.mode,
    PHASE: ({ status }) => status.phase + (status.stale ? ' (stale)' : ''),
    VERSION: ({ status }) => status.kubernetesVersion,
    'LAST SCAN': ({ status }) => status.lastScanAt && truncateToSeconds(status.lastScanAt),
    LABELS: ({ metadata }) => formatLabels(metadata.labels),
  } satisfies OutputColumns<ClusterResponse>,
  Grant: {
    SUBJECT: ({ spec: { subject } }) => `${subject.issuer}:${subject.user ?? `group:${subject.group}`}`,
    CLUSTER: ({ spec }) => spec.cluster,
    TIER: ({ spec }) => spec.tier,
    NAMESPACE: ({ spec }) => spec.namespace,
    EXPIRES: ({ spec }) => spec.expiresAt ?? 'never',
    STATUS: ({ status }) => status.phase,
  } satisfies OutputColumns<GrantResponse>,
  SecretStore: SECRET_STORE_COLUMNS,
  ClusterSecretStore: SECRET_STORE_COLUMNS,
  FederationServer: {
    ISSUERS: ({ spec }) => spec.trustedIssuers?.length ?? 0,
    STORES: ({ spec }) => spec.exposedStores?.length ?? 0,
  } satisfies OutputColumns<FederationServer>,
  FederationAuthorization: {
    STORES: ({ spec }) => [...new Set(spec.allow.map((rule) => rule.store))].join(),
  } satisfies OutputColumns<FederationAuthorization>,
};

/** With `includeKind`, the NAME column has references such as `cluster/prod-eu`. */
export function buildResourceColumns(
  kind: string,
  { includeKind }: { includeKind: boolean },
): OutputColumns<ResourceResponse> {
  return {
    NAME: ({ metadata }) => {
      const name = getQualifiedName(metadata);
      return includeKind ? formatResourceReference({ kind, name }) : name;
    },
    ...(COLUMNS_BY_KIND[kind] as OutputColumns<ResourceResponse>),
    MESSAGE: getStatusMessage,
  };
}

function getStatusMessage(resource: ResourceResponse): string | undefined {
  const status = resource.status as { message?: string; problems?: string[] } | undefined;
  return status?.message ?? status?.problems?.join('; ');
}
