import { type Command, Option } from 'commander';
import type { Clock } from '../../../shared/platform/clock/clock.ts';
import { collectValues } from '../flags/flags.ts';

function addClientFlags(command: Command): Command {
  return command
    .option('--issuer <name>', 'the issuer to sign in with, where the hub has several')
    .option('--client-id <id>', "for clusters that kubectl reaches directly: their own OAuth client, not the hub's")
    .option('--scope <scope>', 'one more scope for that client; may be repeated', collectValues);
}

export function addLoginCommands(program: Command, clock: Clock): void {
  addClientFlags(program.command('login'))
    .description('sign in to a hub')
    .argument('[url]', 'the address of the hub (default: the current one)')
    .option('--device', 'confirm a code on any device, for a machine with no browser')
    .option('--no-browser', 'print the address to open, and open nothing')
    .option('--no-offline', 'do not ask for the offline_access scope')
    .addOption(new Option('--redirect-url <url>', 'where the browser comes back to').conflicts('device'))
    .addOption(new Option('--ca <file>', 'the CA of a hub with a private certificate').env('FLEETGATE_CA'))
    .action(async (url, flags) => (await import('./login.ts')).runLogin(url, flags, clock));

  program
    .command('logout')
    .description('revoke and delete your saved sign-ins to a hub and its clusters')
    .argument('[url]', 'the address of the hub (default: the current one)')
    .option('--all', 'for every hub')
    .action(async (url, flags) => (await import('./logout.ts')).runLogout(url, flags));

  addClientFlags(program.command('token'))
    .description('print a fresh token; kubectl runs this as its credential plugin')
    .option('--hub <url>', 'the address of the hub (default: the current one)')
    .option('--raw', 'print the token alone, in place of an ExecCredential')
    .action(async (flags) => (await import('./token.ts')).printToken(flags, clock));
}
