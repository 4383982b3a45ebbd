import { Badge } from '../ui/badge.tsx';

export function StaleBadge() {
  return (
    <Badge tone="warning" title="Its RBAC was last read more than three intervals ago">
      Stale
    </Badge>
  );
}
