/**
 * Small inline labels. They share one file because the bundler emits a chunk for each distinct set of importing pages,
 * and a separate chunk would be larger than either component.
 */
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount } from './format.ts';

/** The name of a colour class in styles/status.css. */
export type Tone = 'success' | 'warning' | 'danger' | 'info' | 'neutral';

interface BadgeProps {
  tone?: Tone;
  title?: string;
  children: ComponentChildren;
}

export function Badge({ tone = 'neutral', title, children }: BadgeProps) {
  return (
    <span class={`badge ${tone}`} title={title}>
      {children}
    </span>
  );
}

interface ChipsProps {
  values: string[];
  /** The number of values that are shown until the user expands the list. */
  maxVisible?: number;
  /** If it is set, each chip is a button that filters by its value. */
  onSelect?: (value: string) => void;
}

/** A list of short values, such as namespaces or labels. */
export function Chips({ values, maxVisible = 6, onSelect }: ChipsProps) {
  const [isExpanded, setIsExpanded] = useState(false);
  if (values.length === 0) return <span class="muted">–</span>;

  const visibleValues = isExpanded ? values : values.slice(0, maxVisible);
  const hiddenCount = values.length - visibleValues.length;
  return (
    <span class="chips">
      {visibleValues.map((value) =>
        onSelect ? (
          <button key={value} type="button" class="chip" title={`Filter by ${value}`} onClick={() => onSelect(value)}>
            {value}
          </button>
        ) : (
          <span key={value} class="chip">
            {value}
          </span>
        ),
      )}
      {hiddenCount > 0 && (
        <button type="button" class="link" onClick={() => setIsExpanded(true)}>
          {formatCount(hiddenCount)} more
        </button>
      )}
    </span>
  );
}
