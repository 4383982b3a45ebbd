import type { Command } from 'commander';
import { collectValues, createOutputFlag } from '../flags/flags.ts';

export function addDoctorCommands(program: Command): void {
  program
    .command('doctor')
    .description('check the hub, your login, issuers, clusters and stores, and explain an empty answer')
    .option('--cluster <id>', 'explain why this cluster is not listed')
    .option('--issuer <name>', "with --user: explain someone else's answer")
    .option('--user <username>', 'their username, as `fleetgate whoami` shows it to them')
    .option('--group <group>', 'a group of theirs; may be repeated', collectValues)
    .addOption(createOutputFlag())
    .action(async (flags) => (await import('./doctor.ts')).runDoctor(flags));
}
