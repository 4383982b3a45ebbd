import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { readTemplate } from '../../../infra/aws/template.ts';
import { runProcess } from '../../../lab/processes.ts';
import { REPOSITORY_ROOT } from '../../../lab/programs.ts';
import { sendRequest } from '../../../lab/request.ts';
import { createTempDirectory, createTempFile } from '../../../lab/temp-files.ts';

const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

/** Runs the CDK CLI in the repository. `--build true` skips the build, since other tests are using dist/. */
async function runCdk(args, env) {
  const cdkPath = join(REPOSITORY_ROOT, 'node_modules/aws-cdk/bin/cdk');
  const options = { cwd: REPOSITORY_ROOT, env, timeoutMs: 220_000 };
  const { code, stderr } = await runProcess(
    process.execPath,
    [cdkPath, ...args, '--no-notices', '--build', 'true'],
    options,
  );
  if (code !== 0) throw new Error(`cdk ${args[0]} failed:\n${stderr.slice(-4000)}`);
}

async function fetchPhysicalIds(aws, StackName) {
  const { text } = await sendRequest(aws.url, {
    body: String(new URLSearchParams({ Action: 'DescribeStackResources', Version: '2010-05-15', StackName })),
    headers: {
      'content-type': 'application/x-www-form-urlencoded',
      authorization: `AWS4-HMAC-SHA256 Credential=test/20200101/${aws.region}/cloudformation/aws4_request`,
    },
  });
  const physicalIds = {};
  for (const member of text.split('<member>')) {
    const logicalId = /<LogicalResourceId>(.*?)</.exec(member)?.[1];
    if (logicalId) physicalIds[logicalId] = /<PhysicalResourceId>(.*?)</.exec(member)?.[1];
  }
  return physicalIds;
}

/** Runs `cdk bootstrap` and `cdk deploy` with `config` as the configuration file. */
export async function deployStack(aws, config) {
  const stackName = `Fleetgate${Date.now()}`;
  const assemblyDirectory = createTempDirectory('assembly');
  const configFile = createTempFile('fleetgate.yaml', stringify({ stack: { name: stackName }, ...config }));
  const outputsFile = join(assemblyDirectory, 'outputs.json');
  await runCdk(['bootstrap', '--context', `fleetgate=${configFile}`, '--output', assemblyDirectory], aws.env);
  // The method is direct, because moto reports no outputs for a stack that a change set created.
  const deployFlags = ['--method', 'direct', '--require-approval', 'never', '--outputs-file', outputsFile];
  await runCdk(['deploy', '--app', assemblyDirectory, ...deployFlags], aws.env);

  const { environment } = readJson(assemblyDirectory, 'manifest.json').artifacts[stackName];
  const { account, region } = /^aws:\/\/(?<account>.+)\/(?<region>.+)$/.exec(environment).groups;
  const template = readJson(assemblyDirectory, `${stackName}.template.json`);
  const stack = readTemplate(template, { region, account, physicalIds: await fetchPhysicalIds(aws, stackName) });
  return { stack, assemblyDirectory, outputs: readJson(outputsFile)[stackName] };
}
