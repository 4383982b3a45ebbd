/** The two limits of access, namespace and expiry, as every page shows them. */
import { CLUSTER_WIDE } from '../../../shared/domain/rbac/scope.ts';
import { type Clock, systemClock } from '../../../shared/platform/clock/clock.ts';
import { Chips } from './badge.tsx';
import { RelativeTime } from './relative-time.tsx';

const WARNING_THRESHOLD_MS = 3_600_000;

interface ExpiryProps {
  expiresAt?: string | number;
  clock?: Clock;
}

/** The expiry of a grant or a credential. It is highlighted when less than `WARNING_THRESHOLD_MS` remains. */
export function Expiry({ expiresAt, clock = systemClock }: ExpiryProps) {
  if (expiresAt === undefined) return <span class="muted">Never</span>;
  const remainingMs = new Date(expiresAt).getTime() - clock.now();
  const isExpiringSoon = remainingMs > 0 && remainingMs < WARNING_THRESHOLD_MS;
  return (
    <span class={isExpiringSoon ? 'warning tone-text' : undefined}>
      <RelativeTime time={expiresAt} clock={clock} />
    </span>
  );
}

/** The namespace in which a grant or a binding applies. */
export function NamespaceScope({ namespace }: { namespace: string }) {
  return namespace === CLUSTER_WIDE ? <span class="nowrap">all namespaces</span> : <Chips values={[namespace]} />;
}
