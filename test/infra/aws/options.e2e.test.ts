import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import recommendedFlags from 'aws-cdk-lib/recommended-feature-flags.json' with { type: 'json' };
import { beforeAll, describe, expect, test } from 'vitest';
import { createCa } from '../../lab/certificates.ts';
import { runProcess } from '../../lab/processes.ts';
import { getProgramPath, isToolMissing } from '../../lab/programs.ts';
import { EXTERNAL_ACCESS_ACTIONS, expectBoundaries } from './boundaries.ts';
import { isAllowed } from './iam.ts';
import { buildDomain, createStack, getAssetPath, HOME_REGION, synthesizeHub } from './synthesize.ts';
import { ACCOUNT } from './template.ts';

const ca = await createCa();
const OPTION_SETS = {
  none: {},
  externalAccess: {
    broker: {
      secrets: ['prod/*', 'db'],
      parameters: ['/app/*'],
      roles: ['arn:aws:iam::111111111111:role/stores/*'],
      keys: [`arn:aws:kms:${HOME_REGION}:${ACCOUNT}:key/abc`],
    },
    scannerRoles: ['arn:aws:iam::*:role/fleetgate-scanner'],
  },
  domain: { domain: buildDomain('hub') },
  mutualTls: { mutualTls: { domain: buildDomain('mtls'), caBundle: ca.cert } },
  network: { network: {} },
  proxyService: { proxyService: { domain: buildDomain('proxy') } },
  replicas: { domain: buildDomain('hub'), replicas: [{ region: 'us-west-2' }] },
  edge: { edge: { domain: buildDomain('edge') } },
  monitoring: { monitoring: { emails: ['ops@example.com'] } },
};
OPTION_SETS.all = Object.assign({}, ...Object.values(OPTION_SETS));

/** The synthesized hub for each key of `OPTION_SETS`. No test modifies one. */
const hubs = {};

// One hook for each hub gives each synthesis its own timeout.
for (const [name, props] of Object.entries(OPTION_SETS)) {
  beforeAll(() => {
    hubs[name] = synthesizeHub(props);
  });
}

describe.each(Object.keys(OPTION_SETS))('with %s', (name) => {
  test('each role is allowed exactly its boundary', () => {
    for (const stack of hubs[name].stacks) expectBoundaries(stack, OPTION_SETS[name].broker && EXTERNAL_ACCESS_ACTIONS);
  });

  test('the gateway may invoke the function behind each route', () => {
    for (const { getResources, region } of hubs[name].stacks) {
      for (const { ApiId, RouteKey, Target } of getResources('AWS::ApiGatewayV2::Route')) {
        const { IntegrationUri } = getResources('AWS::ApiGatewayV2::Integration').find(({ id }) =>
          Target.endsWith(`/${id}`),
        );
        if (!IntegrationUri.startsWith('arn:')) continue;
        const statements = getResources('AWS::Lambda::Permission')
          .filter(({ FunctionName }) => FunctionName === IntegrationUri)
          .map(({ Action, SourceArn }) => ({ Effect: 'Allow', Action, Resource: SourceArn }));
        // The default route has no method or path in its ARN, so `*/*/*` would not match it.
        const resource = `arn:aws:execute-api:${region}:${ACCOUNT}:${ApiId}/$default/${RouteKey.replace('ANY ', 'POST')}`;
        expect(isAllowed(statements, { action: 'lambda:InvokeFunction', resource }), RouteKey).toBe(true);
      }
    }
  });

  test('every path has a route, so the gateway never responds with 404', () => {
    const apis = hubs[name].stacks.flatMap((stack) =>
      stack.getResources('AWS::ApiGatewayV2::Api').map(({ id }) => ({ stack, id })),
    );
    expect(apis).not.toEqual([]);
    for (const { stack, id } of apis) {
      expect(stack.getRouteTarget(id, '/secretstore/vault/secrets/db')).toBe('broker');
      expect(stack.getRouteTarget(id, '/secretstores/vault')).toBeDefined();
    }
  });
});

test.skipIf(isToolMissing('aws'))(
  'every template passes cfn-lint',
  async () => {
    const templatePaths = Object.values(hubs).flatMap(({ assemblyDirectory }) =>
      readdirSync(assemblyDirectory)
        .filter((file) => file.endsWith('.template.json'))
        .map((file) => join(assemblyDirectory, file)),
    );
    // W3005: the CDK writes DependsOn beside each reference to a role, which is redundant and harmless.
    const args = ['-c', 'from cfnlint.runner import main; main()', '--ignore-checks', 'W3005', '--', ...templatePaths];
    const { code, stdout, stderr } = await runProcess(getProgramPath('python'), args, { timeoutMs: 240_000 });
    expect({ code, stdout }, stderr).toEqual({ code: 0, stdout: '' });
  },
  240_000,
);

test("all options pass cdk-nag under a new CDK app's feature flags too", () => {
  const { stacks } = synthesizeHub(OPTION_SETS.all, createStack(undefined, recommendedFlags));
  expect(stacks.map(({ region }) => region)).toEqual([HOME_REGION, 'us-west-2', 'us-east-1']);
});

test('cdk-nag fails a synthesis that has a finding', () => {
  const stack = createStack();
  new Queue(stack, 'WithoutDeadLetters');
  expect(() => synthesizeHub({}, stack)).toThrow('AwsSolutions-SQS3');
});

test('the default hub has none of the options', () => {
  const types = new Set(Object.values(hubs.none.homeStack.json.Resources).map(({ Type }) => Type.split('::')[1]));
  expect([...types].sort()).toEqual(['ApiGatewayV2', 'DynamoDB', 'Events', 'IAM', 'KMS', 'Lambda', 'Logs', 'SQS']);
  expect(hubs.none.stacks).toHaveLength(1);
});

test('the broker of every region may access only the home-region resources that the props name', () => {
  const [homeStack, replicaStack] = hubs.all.stacks;
  for (const { functions } of [homeStack, replicaStack]) {
    const isBrokerAllowed = (action, resource, context?) =>
      isAllowed(functions.broker.statements, { action, resource, context });
    const isSecretReadable = (name) =>
      isBrokerAllowed(
        'secretsmanager:GetSecretValue',
        `arn:aws:secretsmanager:${HOME_REGION}:${ACCOUNT}:secret:${name}`,
      );
    const isParameterReadable = (name) =>
      isBrokerAllowed('ssm:GetParameter', `arn:aws:ssm:${HOME_REGION}:${ACCOUNT}:parameter${name}`);
    const secretNames = ['prod/a-AbCdEf', 'db-AbCdEf', 'db-root-AbCdEf', 'dev/a-AbCdEf'];
    const [keyArn] = OPTION_SETS.externalAccess.broker.keys;

    expect(secretNames.filter(isSecretReadable)).toEqual(['prod/a-AbCdEf', 'db-AbCdEf']);
    expect(['/app/db', '/apps/db'].filter(isParameterReadable)).toEqual(['/app/db']);
    expect(isBrokerAllowed('sts:AssumeRole', 'arn:aws:iam::111111111111:role/admin')).toBe(false);
    expect(isBrokerAllowed('kms:Decrypt', keyArn, { 'kms:ViaService': `ssm.${HOME_REGION}.amazonaws.com` })).toBe(true);
    expect(isBrokerAllowed('kms:Decrypt', keyArn)).toBe(false);
  }
});

test('the mutual-TLS API has one host name, which requires a certificate, and never reaches admin', () => {
  const { getResources, getRouteTarget, functions } = hubs.all.homeStack;
  const domain = getResources('AWS::ApiGatewayV2::DomainName').find(
    ({ MutualTlsAuthentication }) => MutualTlsAuthentication,
  );
  const [mapping, ...otherMappings] = getResources('AWS::ApiGatewayV2::ApiMapping').filter(
    ({ DomainName }) => DomainName === domain.id,
  );
  expect(otherMappings).toEqual([]);
  expect(getResources('AWS::ApiGatewayV2::ApiMapping').filter(({ ApiId }) => ApiId === mapping.ApiId)).toEqual([
    mapping,
  ]);
  expect(getResources('AWS::ApiGatewayV2::Api').find(({ id }) => id === mapping.ApiId).DisableExecuteApiEndpoint).toBe(
    true,
  );
  expect(getRouteTarget(mapping.ApiId, '/api/clusters')).toBe('review');
  expect(functions.broker.Environment.Variables.FLEETGATE_MUTUAL_TLS_DOMAIN).toBe(domain.DomainName);
});

test('each function that makes outbound calls is in the VPC, whose fixed addresses are an output', () => {
  const { functions, getResources, json, resolveValue } = hubs.network.homeStack;
  expect(Object.keys(functions).filter((bundle) => !functions[bundle].VpcConfig)).toEqual(['dispatch']);
  const addresses = getResources('AWS::EC2::NatGateway').map(({ AllocationId }) =>
    AllocationId.replace('AllocationId', 'PublicIp'),
  );
  expect(addresses).toHaveLength(2);
  expect(resolveValue(json.Outputs.HubNetworkEgressAddresses.Value)).toBe(addresses.join(','));
});

test("the container has the proxy function's role and address", () => {
  const { getResources, getArn, functions } = hubs.proxyService.homeStack;
  expect(getResources('AWS::ECS::TaskDefinition')).toMatchObject([{ TaskRoleArn: getArn(functions.proxy.role.id) }]);
  expect(getResources('AWS::ElasticLoadBalancingV2::LoadBalancer')).toMatchObject([{ Type: 'network' }]);
  expect(functions.review.Environment.Variables.FLEETGATE_PROXY_URL).toBe('https://proxy.example.com');
});

test('a replica is read-only and latency-routed, and adding one does not replace the table', () => {
  const [homeStack, replicaStack] = hubs.replicas.stacks;
  expect(Object.keys(replicaStack.functions)).toEqual(['review', 'broker']);
  expect(replicaStack.functions.review.Environment.Variables.FLEETGATE_HOME_REGION).toBe(HOME_REGION);
  expect(
    replicaStack.getRouteTarget(replicaStack.getResources('AWS::ApiGatewayV2::Api')[0].id, '/api/clusters'),
  ).toMatch(/execute-api\.eu-west-1/);
  for (const { getResources, region } of [homeStack, replicaStack]) {
    expect(getResources('AWS::Route53::RecordSet')).toMatchObject([{ Name: 'hub.example.com', Region: region }]);
  }
  expect(homeStack.getResources('AWS::DynamoDB::Table')).toMatchObject(
    hubs.none.homeStack.getResources('AWS::DynamoDB::Table'),
  );
  expect(homeStack.getResources('AWS::Events::Rule')[0].Targets.map(({ Input }) => Input)).toContain(
    '{"action":"heartbeat"}',
  );
});

test("the edge function is within Lambda@Edge's restrictions, and nothing is cached", () => {
  const { functions, getResources, region } = hubs.all.stacks.at(-1);
  const edgeFunction = functions['review-edge'];
  expect(region).toBe('us-east-1');
  expect(Object.keys(functions)).toEqual(['review-edge']);
  expect(JSON.stringify(edgeFunction.role.AssumeRolePolicyDocument)).toContain('edgelambda.amazonaws.com');
  expect(edgeFunction.Architectures).toEqual(['x86_64']);
  expect(edgeFunction.Environment).toBeUndefined();
  expect(edgeFunction.VpcConfig).toBeUndefined();

  const codeDirectory = getAssetPath(hubs.all.assemblyDirectory, edgeFunction.Code.S3Key);
  const code = Buffer.concat(readdirSync(codeDirectory).map((file) => readFileSync(join(codeDirectory, file))));
  // An origin-request function may have 50 MB. This asserts the stricter limit of a viewer-request function.
  expect(gzipSync(code).length).toBeLessThan(1e6);

  const { DefaultCacheBehavior, CacheBehaviors } = getResources('AWS::CloudFront::Distribution')[0].DistributionConfig;
  const cachingDisabledPolicyId = '4135ea2d-6df8-44a3-9df3-4b5a84be39ad';
  for (const { CachePolicyId } of [DefaultCacheBehavior, ...CacheBehaviors]) {
    expect(CachePolicyId).toBe(cachingDisabledPolicyId);
  }
  expect(DefaultCacheBehavior.LambdaFunctionAssociations).toBeUndefined();
});
