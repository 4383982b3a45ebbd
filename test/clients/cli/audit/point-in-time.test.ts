import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parsePointInTime } from '../../../../clients/cli/audit/point-in-time.ts';
import { generateText, SEEDED_RUNS } from '../../../lab/properties.ts';

const NOW = Date.parse('2027-03-01T12:00:00Z');
const HOUR_MS = 3_600_000;

function parseSince(text) {
  return parsePointInTime(text, '00:00Z', NOW);
}

function formatTwoDigits(value) {
  return String(value).padStart(2, '0');
}

test('a duration is subtracted from the current time', () => {
  expect(parseSince('2h')).toBe('2027-03-01T10:00:00.000Z');
});

test('a time gives the same instant with every UTC offset', () => {
  const instants = fc.date({ min: new Date('1971-01-01'), max: new Date('2999-01-01'), noInvalidDate: true });
  const property = fc.property(instants, fc.integer({ min: -12, max: 14 }), (instant, offsetHours) => {
    const localTime = new Date(instant.getTime() + offsetHours * HOUR_MS).toISOString().slice(0, -1);
    const offset = `${offsetHours < 0 ? '-' : '+'}${formatTwoDigits(Math.abs(offsetHours))}:00`;
    expect(parseSince(localTime + offset)).toBe(instant.toISOString());
  });
  fc.assert(property, SEEDED_RUNS);
});

test('a date is accepted only if it exists in the calendar', () => {
  const property = fc.property(fc.integer({ min: 0, max: 13 }), fc.integer({ min: 0, max: 32 }), (month, day) => {
    const daysInMonth = new Date(2027, month, 0).getDate();
    const isValidDate = month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth;
    const date = `2027-${formatTwoDigits(month)}-${formatTwoDigits(day)}`;
    if (isValidDate) expect(parseSince(date)).toBe(`${date}T00:00:00.000Z`);
    else expect(() => parseSince(date)).toThrow('It must be');
  });
  fc.assert(property, SEEDED_RUNS);
});

test('any other text gives a timestamp or the usage error', () => {
  const texts = generateText('2027-03-01', 'T', ' ', '09:00', ':60', '.5', 'Z', '+25:00', '-', '9999999999', 'h', 'd');
  const property = fc.property(texts, (text) => {
    let timestampOrMessage;
    try {
      timestampOrMessage = parseSince(text);
    } catch (error) {
      timestampOrMessage = error.message;
    }
    expect(timestampOrMessage).toMatch(/^\d{4}-.*Z$|^It must be/);
  });
  fc.assert(property, SEEDED_RUNS);
});
