import { execFileSync } from 'node:child_process';
import { REPOSITORY_ROOT } from './programs.ts';

/** Tests and benchmarks run the built commands. Set FLEETGATE_SKIP_BUILD when dist/ is up to date. */
export function buildPackage(): void {
  if (process.env.FLEETGATE_SKIP_BUILD) return;
  execFileSync('npm', ['run', '--silent', 'build'], { cwd: REPOSITORY_ROOT, stdio: 'inherit' });
}
