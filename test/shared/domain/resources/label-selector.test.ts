import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseLabelSelector } from '../../../../shared/domain/resources/label-selector.ts';
import { SEEDED_RUNS } from '../../../lab/properties.ts';

describe('a label selector', () => {
  const labels = { env: 'prod', 'example.com/tier': 'gold', size: '12', blank: '' };

  it.each([
    ['env=prod', 'env=dev'],
    ['env == prod', 'absent==prod'],
    ['absent!=prod', 'env!=prod'],
    ['example.com/tier in (silver, gold),env', 'example.com/tier in (silver),env'],
    ['absent notin (a)', 'env notin (a,prod)'],
    ['!constructor', 'constructor'],
    ['blank=', 'absent='],
    ['size>9', 'size<9'],
    ['  ', 'env>1'],
  ])('%j selects, and %j does not', (matchingSelector, otherSelector) => {
    expect([parseLabelSelector(matchingSelector)(labels), parseLabelSelector(otherSelector)(labels)]).toEqual([
      true,
      false,
    ]);
  });

  it.each(['env=prod,', '=prod', 'env in prod', 'env in (a', 'env=a b', 'env===a', 'size>big', '!env=a'])(
    '%j is rejected',
    (text) => expect(() => parseLabelSelector(text)).toThrow('label selector'),
  );

  it('is rejected above 4,096 characters', () => {
    expect(() => parseLabelSelector(`${'a,'.repeat(2048)}a`)).toThrow('at most 4096');
  });

  it('means the opposite when negated', () => {
    const nameArbitrary = fc.stringMatching(/^[a-c]{1,2}$/);
    const property = fc.property(
      nameArbitrary,
      fc.array(nameArbitrary, { minLength: 1 }),
      fc.dictionary(nameArbitrary, nameArbitrary),
      (key, values, inputLabels) => {
        const isMember = values.includes(inputLabels[key]);
        expect(parseLabelSelector(`${key} in (${values})`)(inputLabels)).toBe(isMember);
        expect(parseLabelSelector(values.map((value) => `${key}!=${value}`).join())(inputLabels)).toBe(!isMember);
      },
    );
    fc.assert(property, SEEDED_RUNS);
  });

  it('is either parsed or rejected as Invalid, for any text', () => {
    const text = fc.string({ unit: fc.constantFrom(...'ab=!(), <>/', ' in ', ' notin ') });
    const property = fc.asyncProperty(text, async (selector) => {
      const outcome = Promise.resolve().then(() => typeof parseLabelSelector(selector)(labels));
      expect(['boolean', 'Invalid']).toContain(await outcome.catch((error) => error.code));
    });
    return fc.assert(property, SEEDED_RUNS);
  });
});
