import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatCommandLine } from '../../../../shared/platform/shell/command-line.ts';
import { runProcess } from '../../../lab/processes.ts';
import { createTempDirectory } from '../../../lab/temp-files.ts';

test('does not quote safe words, and quotes those that only zsh or fish would expand', () => {
  expect(formatCommandLine(['fleetgate', '-l', 'env=prod', 'https://hub:8443', '=ls', '%self', 'a\\'])).toBe(
    "fleetgate -l env=prod https://hub:8443 '=ls' '%self' 'a'\\\\''",
  );
});

test.each(['sh', 'bash'])('%s receives each word unchanged', async (shell) => {
  const anyCharacter = fc.constantFrom(...' \t\n\'"\\$`*?~#=%{},;&|()<>![]-xé');
  const words = ['', ...fc.sample(fc.string({ unit: anyCharacter, maxLength: 6 }), { numRuns: 1000, seed: 1 })];
  const commandLine = formatCommandLine(['printf', '%s\\0', ...words]);
  const { stdout } = await runProcess(shell, ['-c', commandLine], { cwd: createTempDirectory() });
  expect(stdout.split('\0').slice(0, -1)).toEqual(words);
});

test('replaces control characters that would end a bracketed paste or clear the line', () => {
  expect(formatCommandLine(['echo', 'a\u001b[201~\u0015\rb'])).toBe("echo 'a\ufffd[201~\ufffd\ufffdb'");
});
