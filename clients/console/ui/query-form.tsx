import type { ComponentChildren, TargetedSubmitEvent } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { buildLink, navigateTo, useRoute } from '../routing/route.ts';
import { Field } from './field.tsx';
import { readFormValues } from './form.tsx';

interface QueryFormProps {
  submitLabel: string;
  /** Called if the submitted values equal the current query, in which case the route does not change. */
  onResubmit(): void;
  children: ComponentChildren;
}

/** A form that changes no data. It writes its values to the route's query, from which the page loads its result. */
export function QueryForm({ submitLabel, onResubmit, children }: QueryFormProps) {
  const { path, query } = useRoute();
  const currentLink = buildLink(path, query);
  const formRef = useRef<HTMLFormElement>(null);
  // The fields take their default values from the query, so a reset updates them after Back or a click on a link.
  useEffect(() => formRef.current?.reset(), [currentLink]);

  function handleSubmit(event: TargetedSubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const submittedLink = buildLink(path, readFormValues(event.currentTarget));
    if (submittedLink === currentLink) onResubmit();
    else navigateTo(submittedLink);
  }

  return (
    <form ref={formRef} class="query-form" onSubmit={handleSubmit}>
      {children}
      <div class="actions">
        <button type="submit" class="primary">
          {submitLabel}
        </button>
        {Object.keys(query).length > 0 && <a href={buildLink(path)}>Clear</a>}
      </div>
    </form>
  );
}

interface QueryFieldProps {
  name: string;
  label: string;
  placeholder?: string;
  type?: 'datetime-local';
  list?: string;
  required?: boolean;
}

/** An input whose default value is the query parameter `name`. */
export function QueryField({ label, ...inputProps }: QueryFieldProps) {
  const { query } = useRoute();
  return (
    <Field label={label}>
      <input {...inputProps} defaultValue={query[inputProps.name] ?? ''} />
    </Field>
  );
}
