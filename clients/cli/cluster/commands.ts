import { type Command, Option } from 'commander';
import { CLUSTER_MODES } from '../../../shared/domain/clusters/modes.ts';
import type { Clock } from '../../../shared/platform/clock/clock.ts';
import { collectValues, createIntegerParser } from '../flags/flags.ts';

function addContextFlags(command: Command): Command {
  return command
    .option('--kubeconfig <file>', 'default: KUBECONFIG, else ~/.kube/config')
    .option('--context <name>', 'default: the current context');
}

function createHubUrlFlag(): Option {
  return new Option('--hub-url <url>', "push mode: the hub's address as the cluster's pods reach it");
}

function createServerFlag(): Option {
  return new Option('--server <url>', 'the API server as the hub knows it, if not as the kubeconfig does');
}

export function addClusterCommands(program: Command, clock: Clock): void {
  const cluster = program.command('cluster').description('register clusters, and keep their RBAC and tokens current');
  const addCommandWithId = (name: string, description: string) =>
    cluster.command(name).description(description).argument('<id>', "the Cluster's name");

  addContextFlags(cluster.command('add'))
    .description('register a cluster and take it to Ready; safe to run again')
    .argument('[id]', 'lowercase letters, digits and dashes')
    .addOption(new Option('--mode <mode>', 'default: scan').choices(CLUSTER_MODES))
    .option('--issuer <name>', 'an Issuer whose tokens the cluster accepts')
    .option('--username-prefix <prefix>', "what the API server puts before that issuer's usernames")
    .option('--groups-prefix <prefix>', "what the API server puts before that issuer's groups")
    .option('--login-client-id <id>', 'the OIDC client with which kubectl signs in to the cluster')
    .option('--label <key=value>', 'repeatable', collectValues)
    .option('--display-name <text>')
    .option('--scan-interval <duration>', 'default: 5m')
    .addOption(createServerFlag())
    .option('--endpoint <url>', 'the address that users call, if not the server')
    .option('--image <image>', "push mode: the CronJob's image")
    .addOption(createHubUrlFlag())
    .option('--eks-role <arn>', 'scan an EKS cluster through this IAM role, with no stored token')
    .option('--eks-cluster <name>', "its name in EKS (default: from the context's name)")
    .addOption(
      new Option('--all-contexts', 'every cluster of the kubeconfig, named after its context').conflicts([
        'context',
        'displayName',
        'server',
        'endpoint',
        'eksCluster',
      ]),
    )
    .option('--parallel <count>', 'with --all-contexts: how many at once', createIntegerParser(1, 64), 8)
    .option('--dry-run', 'with --all-contexts: only show the names that the clusters would get')
    .action(async (id, flags) =>
      flags.allContexts
        ? (await import('./add-all.ts')).addAllContexts(id, flags, clock)
        : (await import('./add.ts')).addCluster(id, flags, clock),
    );

  addCommandWithId('bootstrap', 'print the manifest to apply to a cluster, for its mode')
    .option('--tokens-command', 'print the command that then prints its tokens JSON')
    .addOption(createHubUrlFlag())
    .action(async (id, flags) => (await import('./manual-steps.ts')).printBootstrap(id, flags));

  addCommandWithId('tokens', "save a cluster's tokens JSON")
    .option('-f, --filename <file>', 'a file, or - for standard input', '-')
    .action(async (id, flags) => (await import('./manual-steps.ts')).saveTokensFile(id, flags));

  addCommandWithId('reconcile', 'scan a cluster now, and reconcile a managed one').action(async (id) =>
    (await import('./manual-steps.ts')).reconcileCluster(id),
  );

  addCommandWithId('import', 'index a dump: kubectl get clusterroles,roles,clusterrolebindings,rolebindings -A -o json')
    .requiredOption('-f, --filename <file>', 'JSON or YAML, also gzipped; or - for standard input')
    .option('--source <name>', "add another authorizer's bindings beside the cluster's own")
    .action(async (id, flags) => (await import('./import.ts')).importDump(id, flags));

  addCommandWithId('remove-source', 'remove the bindings that were imported under a named source')
    .argument('<source>')
    .action(async (id, source) => (await import('./import.ts')).removeSource(id, source));

  addContextFlags(addCommandWithId('push', "read a cluster's RBAC and send it to the hub"))
    .option('--token-file <file>', 'the token for the hub, in place of FLEETGATE_TOKEN')
    .addOption(createServerFlag())
    .action(async (id, flags) => (await import('./push.ts')).pushCluster(id, flags, clock));

  addContextFlags(addCommandWithId('rotate', "replace a cluster's tokens, so that all earlier ones stop working"))
    .addOption(createServerFlag())
    .action(async (id, flags) => (await import('./rotate.ts')).rotateTokens(id, flags));

  addContextFlags(addCommandWithId('refresh-keys', "copy a pushing cluster's signing keys to its Issuer again"))
    .addOption(createServerFlag())
    .action(async (id, flags) => (await import('./rotate.ts')).refreshKeys(id, flags));
}
