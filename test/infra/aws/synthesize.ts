import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, Stack, Validations } from 'aws-cdk-lib';
import { AwsSolutionsChecks } from 'cdk-nag';
import { Fleetgate } from '../../../infra/aws/index.ts';
import { REPOSITORY_ROOT } from '../../lab/programs.ts';
import { createTempDirectory } from '../../lab/temp-files.ts';
import { ACCOUNT, readTemplate } from './template.ts';

export const HOME_REGION = 'eu-west-1';

export const MINIMAL_PROPS = {
  issuer: { name: 'corp', issuerURL: 'https://sso.example.com', audiences: ['fleetgate'] },
  admins: [{ group: 'platform' }],
};

export const buildDomain = (subdomain) => ({ name: `${subdomain}.example.com`, hostedZoneId: 'Z0123456789ABC' });

const REPOSITORY_CONTEXT = JSON.parse(readFileSync(join(REPOSITORY_ROOT, 'cdk.json'), 'utf8')).context;

export function createStack(env = { region: HOME_REGION, account: ACCOUNT }, context = REPOSITORY_CONTEXT) {
  return new Stack(new App({ outdir: createTempDirectory(), context }), 'Fleetgate', { env });
}

/**
 * Synthesizes a hub under cdk-nag, which throws on a finding. `stacks` lists the home, replica and edge stacks, in that
 * order. `physicalIds` substitutes the resources of a deployed hub for those of the home stack.
 */
export function synthesizeHub(props = {}, stack = createStack(), physicalIds = {}) {
  const app = stack.node.root;
  new Fleetgate(stack, 'Hub', { ...MINIMAL_PROPS, ...props });
  Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
  const assembly = app.synth();
  const [homeArtifact, ...regionalArtifacts] = app.node.children
    .filter(Stack.isStack)
    .map(({ artifactId }) => assembly.getStackArtifact(artifactId));
  const homeStack = readTemplate(homeArtifact.template, { ...homeArtifact.environment, physicalIds });
  const regionalStacks = regionalArtifacts.map(({ template, environment }) =>
    readTemplate(template, { ...environment, homeStack }),
  );
  return { assemblyDirectory: assembly.directory, homeStack, stacks: [homeStack, ...regionalStacks] };
}

/** Returns the path in a cloud assembly of the asset that is uploaded as `s3Key`. */
export function getAssetPath(assemblyDirectory, s3Key) {
  return join(assemblyDirectory, `asset.${s3Key.replace('.zip', '')}`);
}
