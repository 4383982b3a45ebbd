import { expect, test } from 'vitest';
import { isAllowed } from './iam.ts';

const buildStatement = (Condition?) => ({ Effect: 'Allow', Action: 'db:Get*', Resource: 'arn:table/a-??', Condition });
const buildRequest = (context?) => ({ action: 'db:GetItem', resource: 'arn:table/a-12', context });

test('matches actions and resources by their wildcards', () => {
  expect(isAllowed([buildStatement()], buildRequest())).toBe(true);
  expect(isAllowed([buildStatement()], { ...buildRequest(), action: 'DB:getitem' })).toBe(true);
  expect(isAllowed([buildStatement()], { ...buildRequest(), action: 'db:PutItem' })).toBe(false);
  expect(isAllowed([buildStatement()], { ...buildRequest(), resource: 'arn:table/a-123' })).toBe(false);
  expect(isAllowed([], buildRequest())).toBe(false);
});

test('an explicit deny overrides an allow', () => {
  const denyStatement = { ...buildStatement({ Null: { source: 'false' } }), Effect: 'Deny' };
  expect(isAllowed([buildStatement(), denyStatement], buildRequest({ source: 'code' }))).toBe(false);
  expect(isAllowed([buildStatement(), denyStatement], buildRequest())).toBe(true);
});

test.each([
  ['ForAllValues:StringLike', ['a#1', 'a#2'], true],
  ['ForAllValues:StringLike', ['a#1', 'b#2'], false],
  ['ForAllValues:StringLike', undefined, true],
  ['StringLike', 'a#1', true],
  ['StringLike', undefined, false],
  ['StringEquals', 'a#1', false],
  ['StringEquals', 'a#*', true],
])('%s a#* on %j is %s', (operator, key, expected) => {
  expect(isAllowed([buildStatement({ [operator]: { key: ['a#*'] } })], buildRequest({ key }))).toBe(expected);
});

test('throws on an unsupported operator or policy element', () => {
  expect(() => isAllowed([buildStatement({ ArnLike: { key: '*' } })], buildRequest())).toThrow('ArnLike');
  expect(() => isAllowed([{ Effect: 'Allow', NotAction: 'x', Resource: '*' }], buildRequest())).toThrow('NotAction');
});
