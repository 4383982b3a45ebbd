import { formatCommandLine } from '../../../shared/platform/shell/command-line.ts';
import type { RouteQuery } from '../routing/route.ts';
import { CopyableText } from '../ui/copyable-text.tsx';

/** The `fleetgate` command line that is equivalent to the `query` of `RequestFields`. */
export function RequestCommand({ subcommand, query }: { subcommand: 'can-i' | 'who-can'; query: RouteQuery }) {
  const commandLine = formatCommandLine(['fleetgate', subcommand, ...buildArguments(query)]);
  return (
    <div class="card-body">
      <CopyableText description="this question as a command" text={commandLine} />
    </div>
  );
}

function buildArguments({ verb = '', resource = '', namespace, labels }: RouteQuery): string[] {
  const flags: string[] = [];
  if (namespace) flags.push('-n', namespace);
  if (labels) flags.push('-l', labels);

  // A link from someone else can set `verb` and `resource`. After `--`, they cannot inject a flag into the command.
  const positionals = [verb, resource];
  if (positionals.some((value) => value.startsWith('-'))) return [...flags, '--', ...positionals];
  return [...positionals, ...flags];
}
