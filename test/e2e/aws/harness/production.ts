import { vi } from 'vitest';
import { buildDomain, createStack, getAssetPath, synthesizeHub } from '../../../infra/aws/synthesize.ts';
import { createCa } from '../../../lab/certificates.ts';
import { createLambda } from './lambda.ts';

export const REPLICA_REGION = 'eu-west-1';

/**
 * The emulator cannot deploy the production options. This synthesizes them with the deployed table and key,
 * so that their code runs with the environments and roles of a real deployment.
 */
export async function synthesizeProduction(hub) {
  const { region, account, physicalIds } = hub.stack;
  const clientCa = await createCa();
  const props = {
    domain: buildDomain('hub'),
    mutualTls: { domain: buildDomain('mtls'), caBundle: clientCa.cert },
    proxyService: { domain: buildDomain('proxy') },
    replicas: [{ region: REPLICA_REGION }],
    edge: { domain: buildDomain('edge') },
    monitoring: {},
    ...hub.config,
  };
  // The construct accepts a loopback issuer only when it is deployed to an emulator.
  vi.stubEnv('AWS_ENDPOINT_URL', hub.aws.url);
  const { assemblyDirectory, stacks } = synthesizeHub(props, createStack({ region, account }), physicalIds);
  vi.unstubAllEnvs();
  const [homeStack, replicaStack, edgeStack] = stacks;

  /** Creates the function `bundle` of `stack`. `env` overrides the synthesized environment. */
  function createStackLambda(stack, bundle, env = {}) {
    const { Code, Environment, Timeout, statements } = stack.functions[bundle];
    const roleEnvironment = hub.defineRole(`${bundle}@${stack.region}`, statements);
    const lambda = createLambda({
      directory: getAssetPath(assemblyDirectory, Code.S3Key),
      env: { ...Environment?.Variables, ...roleEnvironment, AWS_REGION: stack.region, ...env },
      timeoutSeconds: Timeout,
    });
    return hub.stopWithHub(lambda);
  }

  return { homeStack, replicaStack, edgeStack, clientCa, assemblyDirectory, createStackLambda };
}
