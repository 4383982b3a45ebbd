import { buildPackage } from './build.ts';
import { installLab } from './install.ts';
import { isToolMissing } from './programs.ts';

/** Installs the lab's programs and builds the package, before the first e2e test. */
export default function setUpLab() {
  const missingTools = installLab();
  if (isToolMissing('chromium')) {
    missingTools.push('chromium: install it with your package manager, or set CHROMIUM_PATH');
  }
  const missingToolList = missingTools.map((line) => `\n  - ${line}`).join('');
  if (missingToolList && process.env.CI === 'true') throw new Error(`The lab is incomplete:${missingToolList}`);

  buildPackage();

  // The teardown prints the list, because the end of the output is what a developer reads.
  return () => {
    if (missingToolList) console.error(`\nSkipped every test that needs:${missingToolList}\n`);
  };
}
