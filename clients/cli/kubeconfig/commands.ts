import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Clock } from '../../../shared/platform/clock/clock.ts';
import { parseDuration } from '../../../shared/platform/clock/duration.ts';
import { createSelectorFlag } from '../flags/flags.ts';

const MIN_INTERVAL_MS = 1000;
const MAX_INTERVAL_MS = 24 * 3_600_000;

function createKubeconfigFlag(): Option {
  return new Option('--kubeconfig <file>', 'the file to write (default: the first in KUBECONFIG, else ~/.kube/config)');
}

export function addKubeconfigCommands(program: Command, clock: Clock): void {
  const kubeconfig = program.command('kubeconfig').description('put clusters into your kubeconfig');

  kubeconfig
    .command('sync')
    .description('give your kubeconfig a context for each cluster that you can reach, and remove those you cannot')
    .addOption(createKubeconfigFlag())
    .addOption(createSelectorFlag())
    .addOption(new Option('--dry-run', 'print what would change, and write nothing').conflicts('watch'))
    .option('--watch', 'keep syncing until stopped')
    .addOption(
      new Option('--interval <duration>', 'the time between syncs (default: 30s)')
        .argParser(parseInterval)
        .implies({ watch: true }),
    )
    .option(
      '--prefix <text>',
      'what context names start with, to keep two hubs apart (default: fleetgate-)',
      parsePrefix,
    )
    .option('--command <program>', 'what kubectl runs for a token (default: this installation, by its full path)')
    .action(async (flags) => (await import('./sync.ts')).runKubeconfigSync(flags, clock));

  kubeconfig
    .command('remove')
    .description('take out everything that sync wrote for a hub')
    .argument('[hub]', "the hub's URL (default: the one that you use)")
    .addOption(createKubeconfigFlag())
    .action(async (hubUrl, flags) => (await import('./remove.ts')).removeHubEntries(hubUrl, flags));

  // The providers' flags are built from their schemas, which are too slow to load at start-up, so register.ts
  // parses the arguments.
  kubeconfig
    .command('register')
    .description('add a cluster through a provider: fleetgate, azure, eks, gke, cluster-api or kind')
    .argument('[provider...]')
    .allowUnknownOption()
    .helpOption(false)
    .action(async (args) => (await import('./register.ts')).runRegister(args, createKubeconfigFlag()));
}

function parseInterval(text: string): number {
  const intervalMs = parseDuration(text) ?? 0;
  if (intervalMs >= MIN_INTERVAL_MS && intervalMs <= MAX_INTERVAL_MS) return intervalMs;
  throw new InvalidArgumentError('It must be a duration from 1s to 24h, such as 5m.');
}

function parsePrefix(text: string): string {
  if (/^[A-Za-z0-9][\w.-]{0,62}$/.test(text)) return text;
  throw new InvalidArgumentError('It must be letters, digits and inner ".", "_" or "-", such as staging-.');
}
