import { FleetgateError } from '../../platform/errors/fleetgate-error.ts';

const NAME_SOURCE = '[A-Za-z0-9](?:[\\w.-]{0,61}[A-Za-z0-9])?';
export const LABEL_KEY_PATTERN = new RegExp(`^(?:[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?/)?${NAME_SOURCE}$`);
export const LABEL_VALUE_PATTERN = new RegExp(`^(?:${NAME_SOURCE})?$`);

const MAX_SELECTOR_LENGTH = 4096;
/** This matches a comma that is not inside parentheses. */
const SEPARATOR_PATTERN = /,(?![^()]*\))/;
const EXISTENCE_PATTERN = /^(?<operator>!?)\s*(?<key>[^\s!=<>()]+)$/;
const COMPARISON_PATTERN = /^(?<key>[^\s!=<>()]+)\s*(?<operator>==?|!=|<|>)\s*(?<operand>\S*)$/;
const MEMBERSHIP_PATTERN = /^(?<key>[^\s!=<>()]+)\s+(?<operator>in|notin)\s*\((?<operand>[^()]*)\)$/;
const INTEGER_PATTERN = /^\d+$/;

export type LabelSelector = (labels: Record<string, string> | undefined) => boolean;

interface Requirement {
  key: string;
  /** `value` is undefined when the label is absent. */
  matchesValue(value: string | undefined): boolean;
}

/** Parses Kubernetes' selector syntax, such as `env=prod,tier in (a,b),!legacy`. Empty `text` selects everything. */
export function parseLabelSelector(text = ''): LabelSelector {
  if (text.length > MAX_SELECTOR_LENGTH) {
    throw new FleetgateError('Invalid', `a label selector may have at most ${MAX_SELECTOR_LENGTH} characters`);
  }
  const terms = text.trim() ? text.split(SEPARATOR_PATTERN) : [];
  const requirements = terms.map((term) => parseRequirement(term.trim()));
  return (labels = {}) =>
    requirements.every(({ key, matchesValue }) => matchesValue(Object.hasOwn(labels, key) ? labels[key] : undefined));
}

function parseRequirement(term: string): Requirement {
  const requirement = parseExistenceRequirement(term) ?? parseValueRequirement(term);
  if (requirement && LABEL_KEY_PATTERN.test(requirement.key)) return requirement;
  throw new FleetgateError(
    'Invalid',
    `label selector: ${JSON.stringify(term)} is none of key=value, key!=value, key in (a,b), key notin (a,b), key, !key`,
  );
}

function parseExistenceRequirement(term: string): Requirement | undefined {
  const { operator, key } = EXISTENCE_PATTERN.exec(term)?.groups ?? {};
  if (!key) return undefined;
  if (operator === '!') return { key, matchesValue: (value) => value === undefined };
  return { key, matchesValue: (value) => value !== undefined };
}

function parseValueRequirement(term: string): Requirement | undefined {
  const match = COMPARISON_PATTERN.exec(term) ?? MEMBERSHIP_PATTERN.exec(term);
  const { key, operator, operand = '' } = match?.groups ?? {};
  if (!key) return undefined;
  const values = operand.split(',').map((value) => value.trim());

  if (operator === '<' || operator === '>') {
    if (!values.every((value) => INTEGER_PATTERN.test(value))) return undefined;
    const bound = Number(operand);
    const isWithinBound = (value: number) => (operator === '<' ? value < bound : value > bound);
    return { key, matchesValue: (value = '') => INTEGER_PATTERN.test(value) && isWithinBound(Number(value)) };
  }

  if (!values.every((value) => LABEL_VALUE_PATTERN.test(value))) return undefined;
  const isListed = (value: string | undefined) => value !== undefined && values.includes(value);
  const isNegated = operator === '!=' || operator === 'notin';
  return { key, matchesValue: isNegated ? (value) => !isListed(value) : isListed };
}
