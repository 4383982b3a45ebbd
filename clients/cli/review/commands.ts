import type { Command } from 'commander';
import { addRequestArguments, createOutputFlag, createSelectorFlag } from '../flags/flags.ts';

export function addReviewCommands(program: Command): void {
  program
    .command('whoami')
    .description('show who the hub takes you for')
    .addOption(createOutputFlag())
    .action(async (flags) => (await import('./whoami.ts')).printIdentity(flags));

  program
    .command('clusters')
    .description('list the clusters that you can reach')
    .addOption(createSelectorFlag())
    .addOption(createOutputFlag())
    .action(async (flags) => (await import('./clusters.ts')).listClusters(flags));

  addRequestArguments(program.command('can-i'))
    .description('list the clusters where you may do something')
    .addOption(createSelectorFlag())
    .addOption(createOutputFlag())
    .option('-q, --quiet', 'print nothing; exit 0 if some cluster allows it, else 1')
    .action(async (verb, resource, name, flags) =>
      (await import('./clusters.ts')).runCanI({ verb, resource, name, ...flags }),
    );
}
