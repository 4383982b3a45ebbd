import { loadAll } from 'js-yaml';
import { expect, it } from 'vitest';
import { createProgram } from '../../clients/cli/program.ts';
import { KINDS } from '../../shared/domain/catalog/kinds.ts';
import { validateManifest } from '../../shared/domain/catalog/manifest.ts';
import { PAGES, readCodeBlocks } from './pages.ts';

function readAllCodeBlocks(language) {
  return PAGES.flatMap((page) => readCodeBlocks(page, language).map((code) => ({ page, code })));
}

/** Returns the arguments of each `fleetgate` command in the shell script `code`, up to a pipe, redirect or comment. */
function listCommandLines(code) {
  const joinedLines = code.replaceAll('\\\n', ' ');
  return [...joinedLines.matchAll(/^fleetgate (?<args>[^|<>#\n]*)/gm)].map((match) => match.groups.args);
}

function splitShellWords(commandLine) {
  const matches = commandLine.matchAll(/"(?<doubleQuoted>[^"]*)"|'(?<singleQuoted>[^']*)'|(?<unquoted>\S+)/g);
  return [...matches].map(({ groups }) => groups.doubleQuoted ?? groups.singleQuoted ?? groups.unquoted);
}

/** Replaces every action under `command` with a no-op, and makes a parse error throw instead of exiting. */
function disableActions(command) {
  command.exitOverride().configureOutput({ writeErr() {}, writeOut() {} });
  if (command.commands.length === 0) command.action(() => {});
  for (const subcommand of command.commands) disableActions(subcommand);
}

it('shows only command lines that the CLI accepts', async () => {
  const examples = readAllCodeBlocks('sh').flatMap(({ page, code }) =>
    listCommandLines(code).map((commandLine) => ({ page, commandLine })),
  );
  const parseErrors = [];
  for (const { page, commandLine } of examples) {
    // `$common` is a shell variable for optional flags.
    const args = splitShellWords(commandLine).filter((word) => word !== '$common');
    const program = createProgram();
    disableActions(program);
    await program
      .parseAsync(args, { from: 'user' })
      .catch((error) => parseErrors.push(`${page}: ${commandLine}: ${error.message}`));
  }
  expect(examples).not.toEqual([]);
  expect(parseErrors).toEqual([]);
});

it('shows only manifests that are valid', () => {
  const examples = readAllCodeBlocks('yaml')
    .filter(({ code }) => code.includes('apiVersion:'))
    .flatMap(({ page, code }) => loadAll(code).map((document) => ({ page, document })))
    .filter(({ document }) => KINDS.some(({ kind }) => kind === document?.kind));
  expect(examples).not.toEqual([]);
  for (const { page, document } of examples) {
    expect.soft(validateManifest(document), page).toEqual({ value: expect.anything() });
  }
});
