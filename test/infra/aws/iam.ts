/**
 * Evaluates identity-based policies as IAM does. An unsupported policy element or condition operator is an error,
 * so that the evaluator cannot allow a request by mistake.
 */

const SUPPORTED_ELEMENTS = ['Sid', 'Effect', 'Action', 'Resource', 'Condition'];
const FOR_ALL_VALUES_PREFIX = 'ForAllValues:';
const COMPARATORS = { StringEquals: (expected, actual) => expected === actual, StringLike: matchesWildcard };

/** Whether `statements` allow a request of the form `{action, resource, context}`. */
export function isAllowed(statements, request) {
  const effects = statements.filter((statement) => matchesStatement(statement, request)).map(({ Effect }) => Effect);
  return effects.includes('Allow') && !effects.includes('Deny');
}

function matchesStatement(statement, { action, resource, context = {} }) {
  const unsupportedElements = Object.keys(statement).filter((element) => !SUPPORTED_ELEMENTS.includes(element));
  if (unsupportedElements.length > 0) throw new Error(`the policy element ${unsupportedElements} is not implemented`);
  return (
    toArray(statement.Action).some((pattern) => matchesWildcard(pattern, action, 'i')) &&
    toArray(statement.Resource).some((pattern) => matchesWildcard(pattern, resource)) &&
    matchesConditions(statement.Condition ?? {}, context)
  );
}

function matchesConditions(conditions, context) {
  for (const [operator, expectedByKey] of Object.entries(conditions)) {
    for (const [key, expected] of Object.entries(expectedByKey)) {
      if (!matchesCondition(operator, toArray(expected), toArray(context[key]))) return false;
    }
  }
  return true;
}

function matchesCondition(operator, expectedValues, actualValues) {
  if (operator === 'Null') return String(actualValues.length === 0) === String(expectedValues[0]);
  const comparator = COMPARATORS[operator.replace(FOR_ALL_VALUES_PREFIX, '')];
  if (!comparator) throw new Error(`the condition operator ${operator} is not implemented`);
  const isExpected = (actual) => expectedValues.some((expected) => comparator(expected, actual));
  // As in IAM, ForAllValues is true when the request lacks the key, and a single-valued operator is false.
  if (operator.startsWith(FOR_ALL_VALUES_PREFIX)) return actualValues.every(isExpected);
  return actualValues.length === 1 && isExpected(actualValues[0]);
}

function matchesWildcard(pattern, text, regExpFlags = 's') {
  const source = pattern
    .replace(/[.+^${}()|[\]\\]/g, '\\$&')
    .replaceAll('*', '.*')
    .replaceAll('?', '.');
  return new RegExp(`^${source}$`, regExpFlags).test(text);
}

function toArray(value) {
  return [value ?? []].flat();
}
