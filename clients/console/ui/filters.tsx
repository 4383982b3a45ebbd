/** Controls that store their value in a query parameter of the route. */
import { useEffect, useRef } from 'preact/hooks';
import { updateQuery, useRoute } from '../routing/route.ts';
import { Options } from './field.tsx';
import { Icon } from './icon.tsx';

interface FilterProps {
  /** The name of the query parameter. */
  name: string;
  label: string;
}

export function TextFilter({ name, label, placeholder = label }: FilterProps & { placeholder?: string }) {
  const { query } = useRoute();
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={placeholder}
      spellcheck={false}
      autocapitalize="off"
      value={query[name] ?? ''}
      onInput={({ currentTarget }) => updateQuery({ [name]: currentTarget.value })}
    />
  );
}

/** The page's main filter, which is stored in the parameter `q`. The `/` key focuses it. */
export function SearchBox({ label }: { label: string }) {
  const containerRef = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const handleKeyDown = (event: KeyboardEvent) => {
      if (event.key !== '/' || (event.target as Element).closest('input, textarea, select, dialog')) return;
      event.preventDefault();
      containerRef.current?.querySelector('input')?.focus();
    };
    addEventListener('keydown', handleKeyDown);
    return () => removeEventListener('keydown', handleKeyDown);
  }, []);

  return (
    <div class="search-box" ref={containerRef}>
      <Icon name="search" />
      <TextFilter name="q" label={label} />
      <kbd>/</kbd>
    </div>
  );
}

interface SelectFilterProps extends FilterProps {
  /** The label of the first option, which clears the filter. */
  placeholder: string;
  options: readonly string[];
}

export function SelectFilter({ name, label, placeholder, options }: SelectFilterProps) {
  const { query } = useRoute();
  return (
    <select
      aria-label={label}
      value={query[name] ?? ''}
      onChange={({ currentTarget }) => updateQuery({ [name]: currentTarget.value })}
    >
      <Options options={[{ value: '', label: placeholder }, ...options]} />
    </select>
  );
}
