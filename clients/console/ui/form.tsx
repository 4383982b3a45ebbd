import type { ComponentChildren, TargetedSubmitEvent } from 'preact';
import { useAction } from './action.ts';
import { ErrorNotice } from './notice.tsx';

/** The trimmed values of a form, by field name. The value of an empty field is undefined. */
export type FormValues = Partial<Record<string, string>>;

export function readFormValues(form: HTMLFormElement): FormValues {
  const values: FormValues = {};
  for (const [name, value] of new FormData(form)) values[name] = String(value).trim() || undefined;
  return values;
}

interface Props {
  submitLabel: string;
  destructive?: boolean;
  onSubmit(values: FormValues): unknown;
  onCancel?: () => void;
  children: ComponentChildren;
}

/** A form that makes a change. If `onSubmit` fails, the form shows the error and retains its values. */
export function Form({ submitLabel, destructive, onSubmit, onCancel, children }: Props) {
  const { runAction, isRunning, error } = useAction(onSubmit);

  function handleSubmit(event: TargetedSubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    runAction(readFormValues(event.currentTarget));
  }

  return (
    <form class="stack" onSubmit={handleSubmit}>
      {children}
      <ErrorNotice error={error} />
      <div class="actions align-end">
        {onCancel && (
          <button type="button" onClick={onCancel}>
            Cancel
          </button>
        )}
        <button type="submit" class={destructive ? 'destructive' : 'primary'} aria-busy={isRunning}>
          {submitLabel}
        </button>
      </div>
    </form>
  );
}
