import type { Toolset } from '../../lab/programs.ts';
import type { BenchResult } from './result.ts';

export interface BenchSettings {
  seed: number;
  clusters: number;
  seconds: number;
}

export interface BenchContext extends BenchSettings {
  reportResult(result: BenchResult): void;
  logProgress(message: string): void;
  /** Runs `cleanup` when the row ends, also after a failure. Cleanups run in reverse order of registration. */
  deferCleanup(cleanup: () => unknown): void;
}

/** The default export of a file `test/bench/<name>.row.ts`. A wrong result throws; a missed target is only reported. */
export interface BenchRow {
  title: string;
  requiredToolsets?: Toolset[];
  /** A long row sets this, so that `npm run bench` without arguments skips it. */
  onlyWhenNamed?: boolean;
  run(bench: BenchContext): Promise<void>;
}
