import { Badge } from '../ui/badge.tsx';
import { toSentenceCase } from '../ui/sentence-case.ts';

interface Props {
  errors: string[];
  /** The badge's text if `errors` is empty. */
  successLabel?: string;
}

export function ValidationStatus({ errors, successLabel = 'Valid' }: Props) {
  if (errors.length === 0) return <Badge tone="success">{successLabel}</Badge>;
  return (
    <>
      <Badge tone="danger">Needs attention</Badge>
      {errors.map((message) => (
        <small key={message}>{toSentenceCase(message)}</small>
      ))}
    </>
  );
}
