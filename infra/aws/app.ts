/** The repository's own CDK app. It deploys one hub, with the configuration that docs/deployment.md describes. */
import { Annotations, App, CfnParameter, Stack } from 'aws-cdk-lib';
import { getErrorMessage } from '../../shared/platform/errors/fleetgate-error.ts';
import { isLoopbackAllowed } from '../../shared/platform/lambda/loopback.ts';
import { readAppConfig } from './app-config.ts';
import { Fleetgate } from './fleetgate.ts';
import type { FleetgateProps } from './props.ts';

const MOTO_ACCOUNT = '123456789012';

/** moto does not implement function URLs, and fails a stack that refers to the address of one. */
function getEmulatorProps(): Partial<FleetgateProps> {
  const isMoto = isLoopbackAllowed() && process.env.CDK_DEFAULT_ACCOUNT === MOTO_ACCOUNT;
  return isMoto ? { proxyUrl: 'https://proxy.invalid' } : {};
}

/** The parameters have no defaults, so the stack synthesizes anywhere but deploys only with its owner's values. */
function buildPropsFromParameters(stack: Stack): FleetgateProps {
  const addParameter = (name: string, allowedPattern: string, description: string) =>
    new CfnParameter(stack, name, { allowedPattern, description }).valueAsString;
  const issuerURL = addParameter('IssuerUrl', '^https://[^\\s"\\\\@?#]+$', "The iss claim of your provider's tokens");
  const clientID = addParameter(
    'ClientId',
    '^[^\\s"\\\\]+$',
    "Fleetgate's client at the provider, and so its audience",
  );
  const group = addParameter('AdminGroup', '^(?!system:)[^"\\\\]+$', "The group whose members are the hub's admins");
  Annotations.of(stack).addInfo(
    'There is no fleetgate.yaml, so a deployment needs --parameters IssuerUrl, ClientId and AdminGroup',
  );
  return { issuer: { name: 'default', issuerURL, clientID, audiences: [clientID] }, admins: [{ group }] };
}

function main(): void {
  const app = new App({ autoSynth: false });
  const config = readAppConfig(app);
  const stack = new Stack(app, config.stack?.name ?? 'Fleetgate', {
    description: 'Fleetgate: a hub for a fleet of Kubernetes clusters',
    env: {
      region: config.stack?.region ?? process.env.CDK_DEFAULT_REGION,
      account: config.stack?.account ?? process.env.CDK_DEFAULT_ACCOUNT,
    },
  });
  const props = config.props ?? buildPropsFromParameters(stack);
  new Fleetgate(stack, 'Hub', { ...getEmulatorProps(), ...props });
  app.synth();
}

try {
  main();
} catch (error) {
  console.error(getErrorMessage(error));
  process.exitCode = 1;
}
