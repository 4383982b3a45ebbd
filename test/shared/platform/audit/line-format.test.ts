import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatAuditLine, parseAuditLine } from '../../../../shared/platform/audit/line-format.ts';
import { generateText, SEEDED_RUNS } from '../../../lab/properties.ts';
import { buildEvent } from './helpers.ts';

const NOW = Date.UTC(2030, 0, 1);

test('a line starts with the format version and the time', () => {
  expect(formatAuditLine(buildEvent(1), NOW)).toBe(
    '{"audit":1,"time":"2030-01-01T00:00:00.000Z","action":"review","outcome":"allowed","requestId":"1"}\n',
  );
});

test('a complete line parses to its event, and a truncated one to undefined', () => {
  const text = generateText('\n', '"', '\\', '}', '本', '\ud800', '"principal":"a"', '{"audit":1,');
  const property = fc.property(text, text, fc.nat(), (principal, reason, truncationIndex) => {
    const event = buildEvent(1, { outcome: 'denied', principal, reason });
    const line = formatAuditLine(event, NOW).trimEnd();
    expect(parseAuditLine(line)).toMatchObject(event);
    expect(parseAuditLine(line.slice(0, truncationIndex % line.length))).toBeUndefined();
  });
  fc.assert(property, SEEDED_RUNS);
});
