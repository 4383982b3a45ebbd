import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI_PATH } from '../lab/hub.ts';
import { runProcess } from '../lab/processes.ts';
import { findOnPath } from '../lab/programs.ts';
import { createTempDirectory } from '../lab/temp-files.ts';

const COMMAND_LINE = 'fleetgate audit --outcome ';

/** Each script loads the shell's completion script, and prints the candidates for `COMMAND_LINE`. */
const SCRIPT_BY_SHELL = {
  bash: `eval "$(fleetgate completion bash)"
    COMP_WORDS=(${COMMAND_LINE} ''); COMP_CWORD=3; _fleetgate; echo "\${COMPREPLY[@]}"`,
  fish: `fleetgate completion fish | source; complete -C '${COMMAND_LINE}'`,
  // zsh completes only in its line editor, so this script writes to an interactive shell in a pseudo-terminal.
  zsh: `zmodload zsh/zpty; zpty shell zsh -fi
    zpty -w shell 'autoload compinit; compinit -uD; source <(fleetgate completion zsh)'
    zpty -wn shell $'${COMMAND_LINE}\\t'; zpty -r shell screen '*error*'; print -r $screen`,
  pwsh: `fleetgate completion powershell | Out-String | Invoke-Expression
    (TabExpansion2 '${COMMAND_LINE}' ${COMMAND_LINE.length}).CompletionMatches.CompletionText`,
};

for (const [shell, script] of Object.entries(SCRIPT_BY_SHELL)) {
  test.skipIf(!findOnPath(shell))(`the completion script works in ${shell}`, async () => {
    const homeDirectory = createTempDirectory();
    const launcherScript = `#!/bin/sh\nexec "${process.execPath}" "${CLI_PATH}" "$@"\n`;
    writeFileSync(join(homeDirectory, 'fleetgate'), launcherScript, { mode: 0o700 });
    const env = {
      HOME: homeDirectory,
      PATH: homeDirectory + delimiter + process.env.PATH,
      POWERSHELL_TELEMETRY_OPTOUT: '1',
      POWERSHELL_UPDATECHECK: 'Off',
    };
    const { stdout, stderr } = await runProcess(shell, ['-c', script], { env, cwd: homeDirectory });
    expect(stdout + stderr).toMatch(/allowed\s+denied\s+error/);
  });
}
