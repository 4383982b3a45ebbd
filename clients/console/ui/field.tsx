import { type ComponentChildren, cloneElement, type VNode } from 'preact';
import { useId } from 'preact/hooks';

interface FieldProps {
  label: string;
  hint?: ComponentChildren;
  /** One input, select or textarea. */
  children: VNode;
}

/** The fields hold identifiers, which a mobile keyboard must not correct or capitalize. */
const NO_AUTOCORRECT = { spellcheck: false, autocapitalize: 'off' };

export function Field({ label, hint, children }: FieldProps) {
  const id = useId();
  const hintId = hint ? `${id}-hint` : undefined;
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {cloneElement(children, { ...NO_AUTOCORRECT, id, 'aria-describedby': hintId })}
      {hint && <small id={hintId}>{hint}</small>}
    </div>
  );
}

interface OptionsProps {
  /** A string is both the value and the label of its option. */
  options: readonly (string | { value: string; label: string })[];
  defaultValue?: string;
}

/** The option elements of a select or a datalist. */
export function Options({ options, defaultValue }: OptionsProps) {
  return options.map((option) => {
    const { value, label } = typeof option === 'string' ? { value: option, label: option } : option;
    return (
      <option key={value} value={value} {...{ defaultSelected: value === defaultValue }}>
        {label}
      </option>
    );
  });
}
