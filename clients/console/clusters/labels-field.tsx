import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { Field } from '../ui/field.tsx';
import { formatLabelPairs } from '../ui/format.ts';

export function LabelsField({ labels }: { labels?: Record<string, string> }) {
  return (
    <Field label="Labels">
      <input name="labels" placeholder="env=prod, region=eu" defaultValue={formatLabelPairs(labels).join(', ')} />
    </Field>
  );
}

/** Parses `key=value` pairs that are separated by commas or white space. */
export function parseLabels(text = ''): Record<string, string> {
  const pairs = text.match(/[^\s,]+/g) ?? [];
  const entries = pairs.map((pair) => {
    const { key, value } = /^(?<key>[^=]+)=(?<value>.*)$/.exec(pair)?.groups ?? {};
    if (!key) throw new FleetgateError('Invalid', `the label ${pair} is not of the form key=value`);
    return [key, value];
  });
  return Object.fromEntries(entries);
}
