import { createTempRoot } from './temp-files.ts';

/** Vitest kills its workers, so the main process owns their temporary files and removes them when it exits. */
export default function setUpTempRoot() {
  process.env.FLEETGATE_TEMP_ROOT ??= createTempRoot();
}
