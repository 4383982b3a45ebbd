/** Flags, arguments and parsers that several commands share. */
import { type Command, InvalidArgumentError, Option } from 'commander';

export type OutputFormat = 'table' | 'json' | 'yaml';

export function createOutputFlag(...extraFormats: string[]): Option {
  return new Option('-o, --output <format>', 'how to print')
    .choices(['table', 'json', 'yaml', ...extraFormats])
    .default('table');
}

export function createSelectorFlag(): Option {
  return new Option('-l, --selector <selector>', 'only those whose labels match, such as env=prod');
}

/** Adds the arguments and flags that describe a Kubernetes request, as in `kubectl auth can-i`. */
export function addRequestArguments(command: Command): Command {
  return command
    .argument('<verb>', 'such as get, list, create or delete')
    .argument('<resource>', 'such as pods, deployments.apps, pods/exec or secrets/db-password')
    .argument('[name]', 'the name of one object')
    .option('-n, --namespace <namespace>', 'only in this namespace (default: in any)')
    .option('--subresource <subresource>', 'such as log or scale');
}

/** Collects the values of a repeatable flag into an array. */
export function collectValues(value: string, previousValues: string[] = []): string[] {
  return [...previousValues, value];
}

/** Creates a parser for a non-negative integer from `min` to `max`, inclusive. */
export function createIntegerParser(min: number, max: number): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (/^\d+$/.test(text) && value >= min && value <= max) return value;
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}
