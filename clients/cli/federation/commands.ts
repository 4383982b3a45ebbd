import type { Command } from 'commander';
import { DEFAULT_AUDIENCE } from '../../../shared/domain/federation/protocol.ts';
import { collectValues, createOutputFlag } from '../flags/flags.ts';

export function addFederationCommands(program: Command): void {
  addPolicyCommands(program.command('federation').description('serve secrets to other clusters and to CI jobs'));
  addStoreCommands(program.command('store').description("manage the secret stores' credentials"));
}

function addPolicyCommands(federation: Command): void {
  federation
    .command('trust <issuer>')
    .description("trust a cluster's ServiceAccount tokens under this name, or refresh its keys")
    .option('--kubeconfig <file>', 'default: as kubectl')
    .option('--context <name>', 'default: the current context')
    .option('--server <name>', "the FederationServer for a new issuer (default: one of the issuer's name)")
    .option('--audience <audience>', `may be repeated (default: ${DEFAULT_AUDIENCE})`, collectValues)
    .option('--label <key=value>', 'for issuerSelector; may be repeated', collectValues)
    .option('--replace', 'accept a cluster that has no key in common with the one trusted under this name')
    .option('--dry-run', 'print the FederationServer, and change nothing')
    .action(async (name, flags) => (await import('./trust.ts')).trustCluster(name, flags));

  federation
    .command('check')
    .description('say whether an identity may read a key, and by which rule; exits 1 if not')
    .requiredOption('--issuer <name>', 'a trusted issuer')
    .option('--service-account <namespace/name>', 'a ServiceAccount of that issuer')
    .option('--subject <sub>', "the sub claim of a CI job's token")
    .option('--claim <name=value>', 'another of its claims; may be repeated', collectValues)
    .requiredOption('--store <name>', 'an exposed store')
    .requiredOption('--key <key>', "the secret's name")
    .addOption(createOutputFlag())
    .action(async (flags) => (await import('./check.ts')).checkAccess(flags));

  federation
    .command('eso')
    .description('print what a cluster needs for External Secrets Operator to fetch a secret from the hub')
    .requiredOption('--service-account <namespace/name>', 'the identity that policy names; all goes in its namespace')
    .requiredOption('--store <name>', 'an exposed store')
    .requiredOption('--key <key>', "the secret's name")
    .option('--property <path>', 'take only this field; may be repeated (default: every field)', collectValues)
    .option('--whole <name>', 'take a secret that is not JSON, and keep it under this name')
    .option('--name <name>', 'of the ExternalSecret and its Secret (default: from the key)')
    .option('--url <url>', 'the hub, as the cluster reaches it (default: as you do)')
    .option('--ca <file>', "the hub's CA, if it is private")
    .option('--audience <audience>', "the token's audience", DEFAULT_AUDIENCE)
    .option('--image <image>', 'the kubectl that refreshes the token', 'registry.k8s.io/kubectl:v1.34.1')
    .action(async (flags) => (await import('./eso.ts')).printEsoManifests(flags));
}

function addStoreCommands(store: Command): void {
  const importStores = () => import('./stores.ts');
  const credential = store.command('credential').description("the values that a store's secretRef names");
  credential
    .command('set <name> <key>')
    .description('encrypt and store a value from standard input')
    .action(async (name, key) => (await importStores()).setCredential(name, key));
  credential
    .command('list')
    .description('list them, without their values')
    .addOption(createOutputFlag())
    .action(async (flags) => (await importStores()).listCredentials(flags));
  credential
    .command('delete <name> <key>')
    .description('delete one')
    .action(async (name, key) => (await importStores()).deleteCredential(name, key));

  store
    .command('check [stores...]')
    .description('have the broker connect and log in to exposed stores, without reading a secret')
    .option('--broker <url>', "where the broker listens, if not at the hub's address")
    .addOption(createOutputFlag())
    .action(async (names, flags) => (await importStores()).checkStores(names, flags));
}
