import { join } from 'node:path';
import { App } from 'aws-cdk-lib';
import { readAppConfig } from '../../../infra/aws/app-config.ts';
import { REPOSITORY_ROOT } from '../../lab/programs.ts';
import { createTempDirectory } from '../../lab/temp-files.ts';

export const EXAMPLES_DIRECTORY = join(REPOSITORY_ROOT, 'examples/aws');

/** Reads the configuration of an app whose context key `fleetgate` is `contextValue`. */
export function readConfigFromContext(contextValue) {
  return readAppConfig(new App({ context: { fleetgate: contextValue }, outdir: createTempDirectory() }));
}
