import { Duration, Stack, Validations } from 'aws-cdk-lib';
import { Peer, Port, SecurityGroup } from 'aws-cdk-lib/aws-ec2';
import {
  Cluster,
  ContainerDependencyCondition,
  ContainerImage,
  ContainerInsights,
  CpuArchitecture,
  FargateService,
  FargateTaskDefinition,
  LogDrivers,
  OperatingSystemFamily,
} from 'aws-cdk-lib/aws-ecs';
import { NetworkLoadBalancer, Protocol, SslPolicy } from 'aws-cdk-lib/aws-elasticloadbalancingv2';
import type { Role } from 'aws-cdk-lib/aws-iam';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import { Construct } from 'constructs';
import { type Settings, toEnvironment } from '../../shared/platform/lambda/settings.ts';
import { getBundlePath } from './bundle-path.ts';
import { CustomDomain } from './custom-domain.ts';
import type { HubNetwork } from './hub-network.ts';
import { buildAllowStatements } from './permissions.ts';
import type { ProxyServiceProps } from './props.ts';

const CONTAINER_PORT = 8080;
/** This is the maximum time that Fargate allows between SIGTERM and SIGKILL. */
const DRAIN_TIMEOUT = Duration.seconds(120);

interface ProxyServiceConstructProps extends ProxyServiceProps {
  readonly network: HubNetwork;
  /** The proxy function's role. */
  readonly role: Role;
  readonly settings: Partial<Settings>;
  readonly logGroup: ILogGroup;
}

/**
 * Runs the proxy on Fargate, behind a network load balancer.
 * No other kind of load balancer carries the connection upgrades of exec, attach and port-forward.
 */
export class ProxyService extends Construct {
  constructor(scope: Construct, id: string, props: ProxyServiceConstructProps) {
    super(scope, id);
    const { network, tasks = 2, internetFacing = true } = props;
    const { vpc } = network;
    const taskSecurityGroup = new SecurityGroup(this, 'Ingress', {
      vpc,
      description: 'Calls to the Fleetgate proxy container',
    });
    const service = new FargateService(this, 'Service', {
      cluster: new Cluster(this, 'Cluster', { vpc, containerInsightsV2: ContainerInsights.ENABLED }),
      taskDefinition: this.createTaskDefinition(props),
      securityGroups: [network.securityGroup, taskSecurityGroup],
      desiredCount: tasks,
      minHealthyPercent: 100,
      circuitBreaker: { rollback: true },
    });

    const loadBalancerSecurityGroup = new SecurityGroup(this, 'Front', {
      vpc,
      description: 'Calls to the Fleetgate proxy',
    });
    loadBalancerSecurityGroup.addIngressRule(Peer.anyIpv4(), Port.HTTPS);
    taskSecurityGroup.addIngressRule(loadBalancerSecurityGroup, Port.tcp(CONTAINER_PORT));
    const loadBalancer = new NetworkLoadBalancer(this, 'Balancer', {
      vpc,
      internetFacing,
      crossZoneEnabled: true,
      securityGroups: [loadBalancerSecurityGroup],
    });
    const customDomain = new CustomDomain(this, 'Domain', props.domain);
    customDomain.addAliasRecord({
      dnsName: loadBalancer.loadBalancerDnsName,
      hostedZoneId: loadBalancer.loadBalancerCanonicalHostedZoneId,
    });
    loadBalancer
      .addListener('Tls', { port: 443, certificates: [customDomain.certificate], sslPolicy: SslPolicy.RECOMMENDED_TLS })
      .addTargets('Tasks', {
        port: CONTAINER_PORT,
        protocol: Protocol.TCP,
        targets: [service],
        deregistrationDelay: DRAIN_TIMEOUT,
        healthCheck: { protocol: Protocol.HTTP, path: '/healthz', interval: Duration.seconds(10) },
      });

    Validations.of(this).acknowledge(
      { id: 'AwsSolutions-EC23', reason: 'kubectl calls from anywhere, on port 443, and each request needs a token.' },
      { id: 'AwsSolutions-ELB2', reason: 'The proxy writes each request to the audit trail, with its caller.' },
      { id: 'AwsSolutions-ECS2', reason: 'The variables name resources, and hold no secret.' },
    );
  }

  /** Building an image would need Docker, so an init container copies the bundle to a volume of a stock Node image. */
  private createTaskDefinition({ role, settings, logGroup }: ProxyServiceConstructProps): FargateTaskDefinition {
    const bundle = new Asset(this, 'Bundle', { path: getBundlePath('proxy-container/index.mjs') });
    const bundleArn = bundle.bucket.arnForObjects(bundle.s3ObjectKey);
    const task = new FargateTaskDefinition(this, 'Task', {
      cpu: 512,
      memoryLimitMiB: 1024,
      runtimePlatform: { cpuArchitecture: CpuArchitecture.ARM64, operatingSystemFamily: OperatingSystemFamily.LINUX },
      taskRole: role,
      volumes: [{ name: 'app' }],
    });
    for (const statement of buildAllowStatements(['s3:GetObject'], [bundleArn])) role.addToPolicy(statement);

    const logging = LogDrivers.awsLogs({ logGroup, streamPrefix: 'proxy' });
    const proxyContainer = task.addContainer('proxy', {
      image: ContainerImage.fromRegistry('public.ecr.aws/docker/library/node:24-slim'),
      command: ['node', '/app/index.mjs'],
      user: 'node',
      readonlyRootFilesystem: true,
      portMappings: [{ containerPort: CONTAINER_PORT }],
      environment: { ...toEnvironment(settings), PORT: String(CONTAINER_PORT), AWS_REGION: Stack.of(this).region },
      stopTimeout: DRAIN_TIMEOUT,
      logging,
    });
    const copyContainer = task.addContainer('copy', {
      image: ContainerImage.fromRegistry('public.ecr.aws/aws-cli/aws-cli:latest'),
      command: ['s3', 'cp', '--only-show-errors', bundle.s3ObjectUrl, '/app/index.mjs'],
      essential: false,
      logging,
    });
    proxyContainer.addMountPoints({ sourceVolume: 'app', containerPath: '/app', readOnly: true });
    copyContainer.addMountPoints({ sourceVolume: 'app', containerPath: '/app', readOnly: false });
    proxyContainer.addContainerDependencies({
      container: copyContainer,
      condition: ContainerDependencyCondition.SUCCESS,
    });
    return task;
  }
}
