import { readdirSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { Command, InvalidArgumentError } from 'commander';
import { buildPackage } from '../lab/build.ts';
import { installLab } from '../lab/install.ts';
import { formatResult } from './harness/result.ts';
import type { BenchRow, BenchSettings } from './harness/row.ts';

const ROW_FILE_SUFFIX = '.row.ts';
const availableRows = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith(ROW_FILE_SUFFIX))
  .map((file) => file.slice(0, -ROW_FILE_SUFFIX.length));

function parseWholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

async function runRow(row: BenchRow, settings: BenchSettings): Promise<void> {
  const missingTools = installLab(row.requiredToolsets ?? []);
  if (missingTools.length > 0) throw new Error(`The lab lacks ${missingTools.join('; ')}`);
  const cleanups: (() => unknown)[] = [];
  try {
    await row.run({
      ...settings,
      reportResult: (result) => console.log(formatResult(result)),
      logProgress: (message) => console.error(`  (${message})`),
      deferCleanup: (cleanup) => void cleanups.unshift(cleanup),
    });
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

const command = new Command('npm run bench --')
  .argument('[rows...]', `any of: ${availableRows.join(', ')}`)
  .requiredOption('--seed <n>', 'generates the fleet and its callers', parseWholeNumber)
  .option('--clusters <n>', 'the size of the fleet', parseWholeNumber, 10_000)
  .option('--seconds <n>', 'how long each load lasts', parseWholeNumber, 30)
  .showHelpAfterError()
  .parse();
const settings = command.opts<BenchSettings>();
const requestedRows = command.args;
for (const name of requestedRows)
  if (!availableRows.includes(name)) command.error(`error: there is no row named ${name}`);

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
buildPackage();
const hardware = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB`;
console.log(
  `Seed ${settings.seed}, ${settings.clusters} clusters, ${settings.seconds} s; Node ${process.version} on ${hardware}`,
);

let hasFailed = false;
for (const name of requestedRows.length > 0 ? requestedRows : availableRows) {
  const row: BenchRow = (await import(`./${name}${ROW_FILE_SUFFIX}`)).default;
  if (row.onlyWhenNamed && requestedRows.length === 0) continue;
  console.log(`\n${name}: ${row.title}`);
  await runRow(row, settings).catch((error) => {
    hasFailed = true;
    console.error(error);
  });
}
// A row that failed halfway may have left a server listening.
process.exit(hasFailed ? 1 : 0);
