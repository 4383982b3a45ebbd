import type { ClusterWarning } from '../../../shared/domain/who-can/schema.ts';
import { Chips } from '../ui/badge.tsx';
import { Notice } from '../ui/notice.tsx';

const REASON_DESCRIPTIONS: Record<ClusterWarning['reason'], string> = {
  'not-indexed': 'Their RBAC has not been read yet',
  stale: 'Their RBAC was read too long ago',
  'unseen-authorizer': 'Their platform also allows access outside Kubernetes RBAC',
};

/** Lists the clusters for which a result may be incomplete, grouped by reason. */
export function ClusterWarnings({ warnings }: { warnings: ClusterWarning[] }) {
  const groups = Object.entries(REASON_DESCRIPTIONS)
    .map(([reason, description]) => ({
      reason,
      description,
      clusterNames: warnings.filter((warning) => warning.reason === reason).map(({ clusterName }) => clusterName),
    }))
    .filter(({ clusterNames }) => clusterNames.length > 0);

  return (
    <Notice tone="warning">
      <ul class="unstyled-list">
        <li>
          <b>The answer may be incomplete for some clusters.</b>
        </li>
        {groups.map(({ reason, description, clusterNames }) => (
          <li key={reason}>
            {description}: <Chips values={clusterNames} />
          </li>
        ))}
      </ul>
    </Notice>
  );
}
