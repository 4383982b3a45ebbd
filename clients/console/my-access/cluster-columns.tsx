import type { LiveGrant } from '../../../shared/domain/grants/schema.ts';
import type { Scope } from '../../../shared/domain/rbac/scope.ts';
import type { ClusterEntry } from '../../../shared/domain/reviews/response-schema.ts';
import { StaleBadge } from '../fleet/stale-badge.tsx';
import { Expiry, NamespaceScope } from '../ui/access-limits.tsx';
import { Badge, Chips } from '../ui/badge.tsx';
import { formatLabelPairs } from '../ui/format.ts';
import { CaptionedCell, type TableColumns } from '../ui/table.tsx';
import { ConnectButton } from './kubectl-setup.tsx';

/** The Access column has a line for each of a cluster's `grants`. Without any, it has one line for the proxy route. */
export function buildClusterColumns(grants: LiveGrant[] = []): TableColumns<ClusterEntry> {
  return {
    Cluster: ({ clusterName, displayName, stale }) => (
      <CaptionedCell caption={displayName !== clusterName && displayName}>
        <b>{clusterName}</b> {stale && <StaleBadge />}
      </CaptionedCell>
    ),
    Access: (entry) => (
      <AccessRoutes entry={entry} grants={grants.filter(({ cluster }) => cluster === entry.clusterName)} />
    ),
    Labels: ({ labels }) => <Chips values={formatLabelPairs(labels)} maxVisible={3} />,
    Actions: (entry) => <ConnectButton entry={entry} />,
  };
}

function AccessRoutes({ entry, grants }: { entry: ClusterEntry; grants: LiveGrant[] }) {
  const proxyRoute = entry.via === 'proxy' ? entry : entry.proxyRoute;
  return (
    <ul class="unstyled-list">
      {entry.via === 'direct' && (
        <li>
          <Badge title="By the cluster's own RBAC">Direct</Badge> <ScopeNamespaces scope={entry} />
        </li>
      )}
      {proxyRoute && grants.length === 0 && (
        <li>
          <GrantBadge /> <ScopeNamespaces scope={proxyRoute} />
        </li>
      )}
      {grants.map(({ name, tier, namespace, expiresAt }) => (
        <li key={name}>
          <GrantBadge /> <b>{tier}</b> in <NamespaceScope namespace={namespace} />
          <span class="muted">
            {expiresAt ? (
              <>
                expires <Expiry expiresAt={expiresAt} />
              </>
            ) : (
              'no expiry'
            )}
          </span>
        </li>
      ))}
    </ul>
  );
}

function GrantBadge() {
  return (
    <Badge tone="info" title="Through the hub's proxy">
      Grant
    </Badge>
  );
}

function ScopeNamespaces({ scope }: { scope: Scope }) {
  if (scope.allNamespaces) return <span>All namespaces</span>;
  return (
    <>
      <Chips values={scope.namespaces} /> {scope.namespacesTruncated && <span class="muted">and others</span>}
    </>
  );
}
