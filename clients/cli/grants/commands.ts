import { Argument, type Command, Option } from 'commander';
import { TIERS } from '../../../shared/domain/grants/tiers.ts';
import type { Clock } from '../../../shared/platform/clock/clock.ts';
import { collectValues, createOutputFlag } from '../flags/flags.ts';

function addAccountFlags(command: Command): Command {
  return command
    .option('--user <name>', 'a username, as its issuer gives it')
    .option('--issuer <name>', 'the Issuer (default: the only one)')
    .addOption(new Option('--bot <name>', 'a bot that exists only at the hub').conflicts(['user', 'issuer']));
}

function addSubjectFlags(command: Command): Command {
  return addAccountFlags(command).addOption(new Option('--group <name>', 'a group').conflicts(['user', 'bot']));
}

function addLifetimeFlags(command: Command, defaultLifetime: string): Command {
  return command
    .option('--for <duration>', `how long it lasts, such as 8h or 7d (default: ${defaultLifetime})`)
    .addOption(new Option('--until <time>', 'when it ends, such as 2027-03-01T00:00:00Z').conflicts('for'));
}

export function addGrantsCommands(program: Command, clock: Clock): void {
  const importGrants = () => import('./grant.ts');
  const grant = program
    .command('grant')
    .description('give a user, group or bot a tier on a managed cluster')
    .addArgument(new Argument('<tier>').choices(TIERS))
    .requiredOption('--cluster <id>', 'the cluster')
    .option('-n, --namespace <namespace>', 'the namespace')
    .addOption(new Option('-A, --all-namespaces', 'the whole cluster').conflicts('namespace'));
  addLifetimeFlags(addSubjectFlags(grant), 'until revoked')
    .option('--accept-privileged-pods', 'allow it in a namespace that enforces no Pod Security level')
    .option('--name <name>', "the Grant's name (default: made from the rest, so that granting again renews)")
    .addOption(createOutputFlag())
    .addHelpText(
      'after',
      '\nExample:\n  fleetgate grant developer --user alice@example.com --cluster prod -n payments --for 8h',
    )
    .action(async (tier, flags) => (await importGrants()).createGrant(tier, flags));

  addSubjectFlags(program.command('revoke'))
    .description("delete grants by name, or all of a subject's that match")
    .argument('[names...]', 'the names of Grants')
    .option('--cluster <id>', 'only on this cluster')
    .option('-n, --namespace <namespace>', 'only in this namespace, or at "*"')
    .addOption(new Option('--tier <tier>', 'only of this tier').choices(TIERS))
    .action(async (names, flags) => (await importGrants()).revokeGrants(names, flags));

  program
    .command('admission-policy')
    .description('print the policy that lets only the reconciler bind tier roles, for kubectl apply')
    .action(async () => (await importGrants()).printAdmissionPolicy());

  addAccountCommands(program.command('account').description('disable and enable people at the hub'));
  addCredentialCommands(program.command('credential').description('manage hub credentials for bots and CI'), clock);
}

function addAccountCommands(account: Command): void {
  const importAccounts = () => import('./account.ts');
  addAccountFlags(account.command('disable'))
    .description('end their grants, credentials, streams and admin rights, and show the native bindings that remain')
    .option('--group <name>', 'a group of theirs, whose native bindings to show too (repeatable)', collectValues)
    .option('--reason <text>', 'for the audit trail')
    .addOption(createOutputFlag())
    .action(async (flags) => (await importAccounts()).disableAccount(flags));

  addAccountFlags(account.command('enable'))
    .description('give a disabled account its grants and admin rights back')
    .action(async (flags) => (await importAccounts()).enableAccount(flags));

  account
    .command('list')
    .description('list the disabled accounts')
    .addOption(createOutputFlag())
    .action(async (flags) => (await importAccounts()).listAccounts(flags));
}

function addCredentialCommands(credential: Command, clock: Clock): void {
  const importCredentials = () => import('./credential.ts');
  addLifetimeFlags(addAccountFlags(credential.command('create')), '30d')
    .description('make a credential, and print its token this once')
    .option('--cluster <id>', 'the only cluster that it is good for')
    .option('--description <text>', 'what it is for')
    .addOption(createOutputFlag())
    .action(async (flags) => (await importCredentials()).createCredential(flags));

  credential
    .command('list')
    .description('list the credentials, without their tokens')
    .addOption(createOutputFlag())
    .action(async (flags) => (await importCredentials()).listCredentials(flags, clock));

  credential
    .command('revoke')
    .description('revoke credentials')
    .argument('<ids...>', 'their ids, as `credential list` shows them')
    .action(async (ids) => (await importCredentials()).revokeCredentials(ids));
}
