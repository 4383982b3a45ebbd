import type { Command, Option } from 'commander';

interface CompletionCandidate {
  word: string;
  description: string;
}

/** The parser's state after the words that precede the cursor. */
interface ParserState {
  command: Command;
  /** The number of positional arguments that `command` has received. */
  argumentCount: number;
  /** The option whose value is the next word. */
  pendingOption?: Option;
}

/** Returns the commands, options and choices of `program` that can complete `currentWord` after `previousWords`. */
export function listCandidates(program: Command, previousWords: string[], currentWord: string): CompletionCandidate[] {
  const candidates = listUnfilteredCandidates(parseWords(program, previousWords), currentWord);
  return candidates.filter(({ word }) => word.startsWith(currentWord));
}

function parseWords(program: Command, words: string[]): ParserState {
  const state: ParserState = { command: program, argumentCount: 0 };
  for (const word of words) {
    // bash splits `--flag=value` into three words.
    if (word === '=') continue;
    const subcommand = state.command.commands.find((child) => [child.name(), ...child.aliases()].includes(word));
    if (state.pendingOption) {
      state.pendingOption = undefined;
    } else if (/^-./.test(word)) {
      const option = findOption(state.command, word);
      if (option?.required) state.pendingOption = option;
    } else if (subcommand && state.argumentCount === 0) {
      state.command = subcommand;
    } else {
      state.argumentCount += 1;
    }
  }
  return state;
}

function listUnfilteredCandidates(state: ParserState, currentWord: string): CompletionCandidate[] {
  const { command, argumentCount, pendingOption } = state;
  if (pendingOption) return toCandidates(pendingOption.argChoices);

  const flagWithValue = /^(--[^=]+)=/.exec(currentWord)?.[1];
  if (flagWithValue) return toCandidates(findOption(command, flagWithValue)?.argChoices, `${flagWithValue}=`);

  const help = command.createHelp();
  if (currentWord.startsWith('-')) {
    const options = listCommandChain(command).flatMap((ancestor) => help.visibleOptions(ancestor));
    const descriptionByFlag = new Map(
      options.map(({ long, short, description }) => [long ?? short ?? '', description]),
    );
    return [...descriptionByFlag].map(([word, description]) => ({ word, description }));
  }

  const subcommands = argumentCount === 0 ? help.visibleCommands(command) : [];
  return [
    ...subcommands.map((child) => ({ word: child.name(), description: help.subcommandDescription(child) })),
    ...toCandidates(command.registeredArguments[argumentCount]?.argChoices),
  ];
}

/** Returns `command` and its ancestors, whose options it also accepts. */
function listCommandChain(command: Command): Command[] {
  return command.parent ? [command, ...listCommandChain(command.parent)] : [command];
}

function findOption(command: Command, flag: string): Option | undefined {
  const options = listCommandChain(command).flatMap((ancestor) => ancestor.options);
  return options.find(({ long, short }) => flag === long || flag === short);
}

function toCandidates(choices: string[] = [], prefix = ''): CompletionCandidate[] {
  return choices.map((choice) => ({ word: prefix + choice, description: '' }));
}
