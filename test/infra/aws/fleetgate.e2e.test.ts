import { CfnParameter } from 'aws-cdk-lib';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { describe, expect, test } from 'vitest';
import { Fleetgate } from '../../../infra/aws/index.ts';
import { createStack, HOME_REGION, MINIMAL_PROPS, synthesizeHub } from './synthesize.ts';

describe('the minimal configuration', () => {
  const { getResources, json, functions, getRouteTarget } = synthesizeHub().homeStack;

  test('runs six functions on Node 24 and arm64', () => {
    expect(Object.keys(functions).sort()).toEqual(['admin', 'broker', 'dispatch', 'proxy', 'review', 'scan']);
    for (const hubFunction of Object.values(functions)) {
      expect(hubFunction).toMatchObject({ Runtime: 'nodejs24.x', Architectures: ['arm64'] });
    }
  });

  test('retains the table, the key and the audit trail when the stack is deleted', () => {
    const retained = { deletionPolicy: 'Retain' };
    expect(getResources('AWS::DynamoDB::Table')).toMatchObject([
      {
        ...retained,
        DeletionProtectionEnabled: true,
        PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
      },
    ]);
    expect(getResources('AWS::KMS::Key')).toMatchObject([retained]);
    const auditLogGroup = getResources('AWS::Logs::LogGroup').find(({ deletionPolicy }) => deletionPolicy === 'Retain');
    for (const bundle of ['review', 'broker', 'admin', 'proxy']) {
      expect(functions[bundle].LoggingConfig).toEqual({ LogGroup: auditLogGroup.id });
    }
  });

  test('throttles the gateway and limits the concurrency of scans', () => {
    expect(getResources('AWS::ApiGatewayV2::Stage')).toMatchObject([
      { DefaultRouteSettings: { ThrottlingRateLimit: 1000 } },
    ]);
    expect(getResources('AWS::Lambda::EventSourceMapping')).toMatchObject([
      { FunctionResponseTypes: ['ReportBatchItemFailures'], ScalingConfig: { MaximumConcurrency: 50 } },
    ]);
    const queue = getResources('AWS::SQS::Queue').find(({ RedrivePolicy }) => RedrivePolicy);
    expect(queue.VisibilityTimeout).toBeGreaterThan(functions.scan.Timeout);
  });

  test('streams the proxy from a function URL', () => {
    expect(getResources('AWS::Lambda::Url')).toMatchObject([
      { InvokeMode: 'RESPONSE_STREAM', TargetFunctionArn: functions.proxy.arn },
    ]);
  });

  test.each([
    ['/apis/access.fleetgate.dev/v1alpha1/selfclusteraccessreviews', 'review'],
    ['/services/access/apis/access.contrib.kcp.io/v1alpha1/selfclusteraccessreviews', 'review'],
    ['/mcp', 'review'],
    ['/api', 'review'],
    ['/api/clusters', 'admin'],
    ['/', 'admin'],
  ])('routes %s to %s', (path, bundle) => {
    expect(getRouteTarget(getResources('AWS::ApiGatewayV2::Api')[0].id, path)).toBe(bundle);
  });

  test('outputs the URLs and the next command', () => {
    expect(Object.keys(json.Outputs)).toEqual(expect.arrayContaining(['HubUrl', 'HubProxyUrl', 'HubNextCommand']));
  });
});

test('accepts an issuer URL from a CloudFormation parameter, and an existing table, key and VPC', () => {
  const stack = createStack();
  const issuer = { ...MINIMAL_PROPS.issuer, issuerURL: new CfnParameter(stack, 'Sso').valueAsString };
  const existingState = { tableName: 'restored', keyArn: `arn:aws:kms:${HOME_REGION}:123456789012:key/abc` };
  const vpc = Vpc.fromVpcAttributes(stack, 'Own', {
    vpcId: 'vpc-0123abcd',
    availabilityZones: [`${HOME_REGION}a`],
    privateSubnetIds: ['subnet-0123abcd'],
    privateSubnetRouteTableIds: ['rtb-0123abcd'],
  });
  const { getResources, functions } = synthesizeHub({ issuer, existingState, network: { vpc } }, stack).homeStack;
  expect(['DynamoDB::Table', 'KMS::Key', 'EC2::VPC'].flatMap((type) => getResources(`AWS::${type}`))).toEqual([]);
  expect(functions.scan.VpcConfig.SubnetIds).toEqual(['subnet-0123abcd']);
  const { FLEETGATE_TRUST, FLEETGATE_TABLE } = functions.admin.Environment.Variables;
  expect(JSON.parse(FLEETGATE_TRUST).issuer.spec.issuerURL).toBe('Sso');
  expect(FLEETGATE_TABLE).toBe('restored');
});

test('rejects an issuer, admins and auditors that exceed the size of the environment', () => {
  const auditors = Array(80).fill({ user: 'someone@example.com' });
  expect(() => new Fleetgate(createStack(), 'Hub', { ...MINIMAL_PROPS, auditors })).toThrow(
    'Name groups instead of users',
  );
});
