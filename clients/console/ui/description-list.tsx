import type { ComponentChildren } from 'preact';

/** Shows each value of `entries` under its key. An entry with a falsy value is omitted. */
export function DescriptionList({ entries }: { entries: Record<string, ComponentChildren> }) {
  const visibleEntries = Object.entries(entries).filter(([, value]) => value);
  return (
    <dl class="description-list">
      {visibleEntries.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
