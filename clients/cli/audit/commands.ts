import { type Command, Option } from 'commander';
import { AUDIT_OUTCOMES, DEFAULT_AUDIT_LIMIT } from '../../../shared/platform/audit/audit.ts';
import type { Clock } from '../../../shared/platform/clock/clock.ts';
import { createIntegerParser, createOutputFlag } from '../flags/flags.ts';
import { parsePointInTime } from './point-in-time.ts';

export function addAuditCommands(program: Command, clock: Clock): void {
  const parseSince = (text: string) => parsePointInTime(text, '00:00Z', clock.now());
  const parseUntil = (text: string) => parsePointInTime(text, '23:59:59.999Z', clock.now());

  program
    .command('audit')
    .description('search the audit trail, newest first')
    .option('--principal <username>', 'only what this user or workload did')
    .option('--issuer <name>', 'only principals of this issuer')
    .option('--cluster <id>', 'only about this cluster')
    .option('--store <name>', 'only about this secret store')
    .option('--key <key>', 'only about this secret')
    .addOption(new Option('--outcome <outcome>', 'only what ended this way').choices(AUDIT_OUTCOMES))
    .option('--action <action>', 'only this action, such as review')
    .option('--request-id <id>', 'only this request')
    .option('--since <time>', 'not before: 2h, 2027-03-01 or 2027-03-01T09:00Z', parseSince)
    .option('--until <time>', 'not after, in the same forms', parseUntil)
    .option('--limit <count>', 'the most records; 0 for all', createIntegerParser(0, 1e9), DEFAULT_AUDIT_LIMIT)
    .addOption(createOutputFlag('jsonl'))
    .action(async (flags) => (await import('./audit.ts')).printAuditRecords(flags));
}
