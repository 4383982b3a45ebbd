import { Duration, Validations } from 'aws-cdk-lib';
import { CompositePrincipal, Effect, PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Architecture, Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import { type Settings, toEnvironment } from '../../shared/platform/lambda/settings.ts';
import { getBundlePath } from './bundle-path.ts';
import type { HubNetwork } from './hub-network.ts';
import { buildAllowStatements } from './permissions.ts';

/** Lambda allocates CPU in proportion to memory, and 1,769 MB is one full core. The gateway's timeout is 30 s. */
const RESOURCE_LIMITS = {
  review: { memorySize: 1024, timeoutSeconds: 29 },
  'review-edge': { memorySize: 1024, timeoutSeconds: 15 },
  broker: { memorySize: 1024, timeoutSeconds: 29 },
  admin: { memorySize: 1769, timeoutSeconds: 29 },
  proxy: { memorySize: 512, timeoutSeconds: 900 },
  dispatch: { memorySize: 1024, timeoutSeconds: 55 },
  scan: { memorySize: 1769, timeoutSeconds: 300 },
};

const NETWORK_INTERFACE_ACTIONS = [
  'ec2:CreateNetworkInterface',
  'ec2:DeleteNetworkInterface',
  'ec2:DescribeNetworkInterfaces',
  'ec2:DescribeSubnets',
  'ec2:AssignPrivateIpAddresses',
  'ec2:UnassignPrivateIpAddresses',
];

export interface HubFunctionProps {
  readonly bundle: keyof typeof RESOURCE_LIMITS;
  readonly settings: Partial<Settings>;
  readonly permissions: PolicyStatement[];
  /** A Lambda@Edge function has no `logGroup`, because it logs in each region where it runs. */
  readonly logGroup?: ILogGroup;
  readonly functionName?: string;
  readonly network?: HubNetwork;
  /** The service principals, besides Lambda, that may assume the role. */
  readonly additionalPrincipals?: string[];
  readonly reservedConcurrency?: number;
}

/** A function that runs one built bundle. Its role allows only `permissions`, logging and attachment to `network`. */
export class HubFunction extends Construct {
  readonly role: Role;
  readonly function: LambdaFunction;

  constructor(scope: Construct, id: string, props: HubFunctionProps) {
    super(scope, id);
    const { bundle, logGroup, network, additionalPrincipals = [] } = props;
    const principals = ['lambda.amazonaws.com', ...additionalPrincipals].map(
      (service) => new ServicePrincipal(service),
    );
    this.role = new Role(this, 'Role', { assumedBy: new CompositePrincipal(...principals) });
    const statements = [
      ...props.permissions,
      ...buildAllowStatements(['logs:CreateLogStream', 'logs:PutLogEvents'], logGroup && [logGroup.logGroupArn]),
      ...(network ? buildNetworkInterfacePermissions() : []),
    ];
    for (const statement of statements) this.role.addToPolicy(statement);

    this.function = new LambdaFunction(this, 'Function', {
      description: `Fleetgate ${bundle}`,
      functionName: props.functionName,
      runtime: Runtime.NODEJS_24_X,
      architecture: bundle === 'review-edge' ? Architecture.X86_64 : Architecture.ARM_64,
      code: Code.fromAsset(getBundlePath(bundle)),
      handler: 'index.handler',
      memorySize: RESOURCE_LIMITS[bundle].memorySize,
      timeout: Duration.seconds(RESOURCE_LIMITS[bundle].timeoutSeconds),
      environment: toEnvironment(props.settings),
      role: this.role,
      logGroup,
      reservedConcurrentExecutions: props.reservedConcurrency,
      vpc: network?.vpc,
      securityGroups: network && [network.securityGroup],
    });

    Validations.of(this).acknowledge({
      id: 'AwsSolutions-L1',
      reason: 'The bundles are built and tested for Node 24.',
    });
    const resources = statements.flatMap((statement) => statement.resources);
    if (resources.some((resource) => resource.includes('*'))) {
      const reason =
        "A wildcard here is a pattern from the props, Lambda@Edge's log group in whichever region it runs, or " +
        "Lambda's network interfaces, which have no ARN in advance and are denied to the function's code.";
      Validations.of(this.role).acknowledge({ id: 'AwsSolutions-IAM5', reason });
    }
  }
}

/**
 * Lambda uses the function's role to attach the function to a VPC. Only calls from the function's code have the key
 * `lambda:SourceFunctionArn`, so the second statement denies the same actions to the code.
 */
function buildNetworkInterfacePermissions(): PolicyStatement[] {
  const functionCodeCondition = { Null: { 'lambda:SourceFunctionArn': 'false' } };
  return [
    ...buildAllowStatements(NETWORK_INTERFACE_ACTIONS, ['*']),
    new PolicyStatement({
      effect: Effect.DENY,
      actions: NETWORK_INTERFACE_ACTIONS,
      resources: ['*'],
      conditions: functionCodeCondition,
    }),
  ];
}
