import { type Command, InvalidArgumentError } from 'commander';

/**
 * Rejects the name of an output format. Otherwise `backup -o json > hub.json` would write a file named `json`, leave
 * `hub.json` empty and report success.
 */
function parseOutputPath(text: string): string {
  if (text !== 'json' && text !== 'yaml') return text;
  throw new InvalidArgumentError('It names a file. A backup is always JSON, and without -o goes to standard output.');
}

export function addBackupCommands(program: Command): void {
  program
    .command('backup')
    .description("save the hub's resources, encrypted credentials and index")
    .argument('[file]', 'default: standard output')
    .option('-o, --output <file>', 'the same', parseOutputPath)
    .action(async (file, { output }) => (await import('./backup.ts')).saveBackup(file ?? output));

  program
    .command('restore')
    .description('add what a backup has and the hub lacks')
    .argument('[file]', 'default: standard input')
    .option('-f, --filename <file>', 'the same')
    .option('--overwrite', 'also replace what has changed since')
    .action(async (file, { filename, overwrite }) =>
      (await import('./restore.ts')).restoreBackup(file ?? filename, overwrite),
    );
}
