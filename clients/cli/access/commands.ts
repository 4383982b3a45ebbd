import type { Command } from 'commander';
import { addRequestArguments, collectValues, createOutputFlag, createSelectorFlag } from '../flags/flags.ts';

function addFleetFlags(command: Command): Command {
  return command
    .addOption(createSelectorFlag())
    .option('--cluster <id>', 'only this cluster')
    .addOption(createOutputFlag('csv'));
}

export function addAccessCommands(program: Command): void {
  addFleetFlags(addRequestArguments(program.command('who-can')))
    .description('list who may do something, in every cluster, and through which binding or grant')
    .option('--issuer <name>', "only this issuer's users and groups")
    .action(async (verb, resource, name, flags) =>
      (await import('./access.ts')).printWhoCan({ verb, resource, name, ...flags }),
    );

  addFleetFlags(program.command('access'))
    .description('list everything that one person holds')
    .requiredOption('--issuer <name>', 'the Issuer that they sign in with')
    .requiredOption('--user <name>', "their username, as in that issuer's tokens")
    .option('--group <name>', 'a group that they are in; repeatable', collectValues)
    .action(async (flags) => (await import('./access.ts')).printSubjectAccess(flags));
}
