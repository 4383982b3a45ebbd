import type { Command } from 'commander';
import { collectValues, createOutputFlag, createSelectorFlag } from '../flags/flags.ts';

const KIND_HELP =
  'issuers, clusters, grants, secretstores, clustersecretstores, federationservers or federationauthorizations';

export function addResourcesCommands(program: Command): void {
  program
    .command('apply')
    .description('create or replace resources; nothing is written unless all are valid')
    .requiredOption(
      '-f, --filename <path>',
      'a YAML or JSON file, a directory, or - for standard input; repeatable',
      collectValues,
    )
    .option('--dry-run', 'show what would change, as a diff')
    .option('--set <name>', 'record that the resources belong to this set')
    .option('--prune', 'also delete what has left the set, except clusters')
    .option('--prune-clusters', 'as --prune, clusters included: their tokens and grants go with them')
    .action(async (flags) => (await import('./apply.ts')).applyResources(flags));

  program
    .command('get')
    .description('list or show resources')
    .argument('<kind>', `${KIND_HELP}; or all`)
    .argument('[names...]')
    .option('-n, --namespace <namespace>', 'of a SecretStore')
    .addOption(createSelectorFlag())
    .option('--set <name>', 'only what was applied in this set')
    .addOption(createOutputFlag())
    .action(async (kind, names, flags) => (await import('./get.ts')).printResources(kind, names, flags));

  program
    .command('delete')
    .description('delete resources; for a cluster, report what was cleaned up and what remains')
    .argument('<kind>', KIND_HELP)
    .argument('[names...]')
    .option('-n, --namespace <namespace>', 'of a SecretStore')
    .addOption(createOutputFlag())
    .action(async (kind, names, flags) => (await import('./delete.ts')).deleteResources(kind, names, flags));
}
