import type { ComponentChildren } from 'preact';
import { Icon, type IconName } from './icon.tsx';

interface Props {
  icon: IconName;
  title: string;
  children?: ComponentChildren;
}

export function EmptyState({ icon, title, children }: Props) {
  return (
    <div class="empty-state">
      <Icon name={icon} />
      <b>{title}</b>
      {children && <p>{children}</p>}
    </div>
  );
}

/** The empty state of a table whose filters exclude every row. */
export function NoMatches() {
  return (
    <EmptyState icon="search" title="Nothing matches">
      Try fewer words or filters.
    </EmptyState>
  );
}
