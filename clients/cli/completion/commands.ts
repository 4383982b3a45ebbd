import { Argument, type Command } from 'commander';
import type { CompletionShell } from './scripts.ts';

const SHELLS: CompletionShell[] = ['bash', 'zsh', 'fish', 'powershell'];

const SETUP_HELP = `
Add its line to your shell's start-up file:
  bash        eval "$(fleetgate completion bash)"
  zsh         source <(fleetgate completion zsh)      # after compinit
  fish        fleetgate completion fish | source
  powershell  fleetgate completion powershell | Out-String | Invoke-Expression`;

export function addCompletionCommands(program: Command): void {
  program
    .command('completion')
    .description('print the script that completes commands in your shell')
    .addArgument(new Argument('<shell>').choices(SHELLS))
    .addHelpText('after', SETUP_HELP)
    .action(async (shell: CompletionShell) => {
      const { COMPLETION_SCRIPTS } = await import('./scripts.ts');
      process.stdout.write(COMPLETION_SCRIPTS[shell]);
    });

  // The scripts call this command. scripts.ts describes its input and output.
  program
    .command('__complete', { hidden: true })
    .argument('<words...>')
    .action(async (words: string[]) => {
      const { listCandidates } = await import('./candidates.ts');
      const previousWords = words.slice(0, -1);
      const currentWord = words.at(-1)?.slice(':'.length) ?? '';
      const candidates = listCandidates(program, previousWords, currentWord);
      const lines = candidates.map(({ word, description }) => `${word}\t${description.split('\n')[0]}\n`);
      process.stdout.write(lines.join(''));
    });
}
