import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runProcess } from '../../lab/processes.ts';
import { REPOSITORY_ROOT } from '../../lab/programs.ts';
import { createTempDirectory } from '../../lab/temp-files.ts';
import { EXAMPLES_DIRECTORY, readConfigFromContext } from './config-files.ts';
import { createStack, MINIMAL_PROPS, synthesizeHub } from './synthesize.ts';

const exampleFiles = readdirSync(EXAMPLES_DIRECTORY).filter((file) => file.endsWith('.yaml'));

/** Runs the app as the CDK does when there is no AWS account, in a directory without a configuration file. */
async function runApp(context = {}) {
  const outdir = createTempDirectory();
  const env = { CDK_OUTDIR: outdir, CDK_CONTEXT_JSON: JSON.stringify(context), CDK_DEFAULT_ACCOUNT: undefined };
  const args = [join(REPOSITORY_ROOT, 'node_modules/tsx/dist/cli.mjs'), join(REPOSITORY_ROOT, 'infra/aws/app.ts')];
  return { outdir, ...(await runProcess(process.execPath, args, { env, cwd: outdir })) };
}

test('without a configuration it synthesizes, but cannot deploy until its owner names an issuer and admins', async () => {
  const { code, stderr, outdir } = await runApp();
  expect(code, stderr).toBe(0);
  const { Parameters } = JSON.parse(readFileSync(join(outdir, 'Fleetgate.template.json'), 'utf8'));
  const requiredNames = Object.keys(Parameters).filter((name) => Parameters[name].Default === undefined);
  expect(requiredNames).toEqual(['IssuerUrl', 'ClientId', 'AdminGroup']);
  const groups = ['platform', 'system:authenticated', 'a"},{"name":"b', ''];
  expect(groups.filter((group) => new RegExp(Parameters.AdminGroup.AllowedPattern).test(group))).toEqual(['platform']);
});

test('an invalid configuration fails with the names of its invalid fields, and no stack trace', async () => {
  const { code, stderr } = await runApp({ fleetgate: { ...MINIMAL_PROPS, admin: [] } });
  expect(code).toBe(1);
  expect(stderr).toBe("Fleetgate's configuration is invalid:\n  admin: unknown field\n");
});

test.each(exampleFiles)('the example %s synthesizes', (file) => {
  const { stack, props } = readConfigFromContext(join(EXAMPLES_DIRECTORY, file));
  const { homeStack } = synthesizeHub(props, createStack({ region: stack?.region ?? 'us-east-1' }));
  expect(homeStack.functions).toHaveProperty('admin');
});
