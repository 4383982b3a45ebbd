import { Stack } from 'aws-cdk-lib';
import type { ISecurityGroup } from 'aws-cdk-lib/aws-ec2';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import type { EdgeSettings } from '../../shared/platform/lambda/edge-settings.ts';
import type { FunctionName } from '../../shared/platform/telemetry/metrics.ts';
import { CustomDomain } from './custom-domain.ts';
import { HubAlarms } from './hub-alarms.ts';
import { createLambdaIntegration, HubApi } from './hub-api.ts';
import { HubDashboard } from './hub-dashboard.ts';
import { HubEdge } from './hub-edge.ts';
import { HubFunction } from './hub-function.ts';
import { HubNetwork } from './hub-network.ts';
import { HubProxy } from './hub-proxy.ts';
import { HubReplica } from './hub-replica.ts';
import { HubScanning } from './hub-scanning.ts';
import { HubState } from './hub-state.ts';
import { createAuditLogGroup } from './log-groups.ts';
import { MutualTlsApi } from './mutual-tls.ts';
import { addOutput } from './outputs.ts';
import { buildAdminPermissions } from './permissions.ts';
import type { FleetgateProps } from './props.ts';
import { createReadOnlyFunctions, type ReadOnlyFunctionsProps } from './read-only-functions.ts';
import { createRegionalStack } from './regional-stack.ts';
import { formatTableArn } from './table-arn.ts';
import { buildTrustSetting } from './trust-setting.ts';
import { validateProps } from './validate-props.ts';

/** A Fleetgate hub: its table and key, its six functions, and their endpoints. */
export class Fleetgate extends Construct {
  readonly url: string;
  readonly proxyUrl: string;
  /** The proxy's function URL, which is the origin for a CDN or reverse proxy of your own. */
  readonly proxyFunctionUrl: string;
  /** The home region's functions. Each has its own IAM role. */
  readonly functions: Record<FunctionName, LambdaFunction>;
  /** The security group of the hub's outbound connections. It is set only with `network`. */
  readonly securityGroup?: ISecurityGroup;
  /** The topic that the home region's alarms notify. It is set only with `monitoring`. */
  readonly alarmTopic?: ITopic;

  constructor(scope: Construct, id: string, props: FleetgateProps) {
    super(scope, id);
    const homeStack = Stack.of(this);
    validateProps(props, homeStack);
    const { limits, domain, mutualTls, replicas = [] } = props;

    const replicaRegions = replicas.map(({ region }) => region);
    const { tableName, keyArn } = new HubState(this, 'State', { existing: props.existingState, replicaRegions });
    const state = { tableArns: [formatTableArn(this, tableName)], keyArn };
    const logGroup = createAuditLogGroup(this, props.auditRetentionDays);
    const network = props.network && new HubNetwork(this, 'Network', props.network);
    const api = new HubApi(this, 'Api', {
      ...limits,
      domain: domain && new CustomDomain(this, 'Domain', domain).createGatewayDomain(),
    });
    const host = domain?.name ?? api.host;
    const protectedNamespaces = props.protectedNamespaces?.join(',');
    const metricsHub = this.node.path;
    const baseSettings = { table: tableName, key: keyArn, metricsHub: props.monitoring && metricsHub };

    const scanning = new HubScanning(this, 'Scanning', {
      state,
      network,
      settings: { ...baseSettings, protectedNamespaces },
      scannerRoles: props.scannerRoles,
      concurrency: limits?.scanConcurrency,
    });
    const proxy = new HubProxy(this, 'Proxy', {
      state,
      network,
      logGroup,
      settings: baseSettings,
      reservedConcurrency: limits?.proxyConcurrency,
      service: props.proxyService,
    });
    this.url = `https://${host}`;
    this.proxyUrl = props.proxyUrl?.replace(/\/$/, '') ?? proxy.url;
    this.proxyFunctionUrl = proxy.functionUrl.url;
    this.securityGroup = network?.securityGroup;

    const settings = { ...baseSettings, url: this.url, proxyUrl: this.proxyUrl };
    const { review, broker } = createReadOnlyFunctions(this, {
      homeStack,
      logGroup,
      network,
      settings: { ...settings, mutualTlsDomain: mutualTls?.domain.name },
      brokerResources: props.broker,
    });
    const scanFunction = scanning.scan.function;
    const admin = new HubFunction(this, 'Admin', {
      bundle: 'admin',
      logGroup,
      network,
      permissions: buildAdminPermissions(state, scanFunction.functionArn, logGroup.logGroupArn),
      settings: {
        ...settings,
        protectedNamespaces,
        scanFunction: scanFunction.functionName,
        auditLogGroup: logGroup.logGroupName,
        trust: buildTrustSetting(homeStack, props),
      },
    });
    api.addRoutes({ review, broker, defaultIntegration: createLambdaIntegration(admin) });
    // Reviews must trust a changed issuer even if no request reaches the admin function after a deployment.
    scanning.invokeEveryMinute(admin, 'apply-issuer');
    if (replicas.length > 0) scanning.invokeEveryMinute(scanning.scan, 'heartbeat');

    this.functions = {
      review: review.function,
      broker: broker.function,
      admin: admin.function,
      proxy: proxy.handler.function,
      dispatch: scanning.dispatch.function,
      scan: scanFunction,
    };
    if (mutualTls) new MutualTlsApi(this, 'MutualTls', { ...mutualTls, ...limits, review, broker });
    if (props.monitoring) {
      const { alarms, topic } = new HubAlarms(this, 'Alarms', {
        ...props.monitoring,
        metricsHub,
        functions: this.functions,
        deadLetterQueue: scanning.deadLetterQueue,
      });
      new HubDashboard(this, 'Dashboard', { metricsHub, alarms, scanQueue: scanning.queue });
      this.alarmTopic = topic;
    }
    this.addReplicas(props, settings, api.host);
    this.addEdge(props, settings, host);

    addOutput(this, 'Url', this.url, 'The hub and its console');
    addOutput(this, 'ProxyUrl', this.proxyUrl, 'Where kubectl reaches managed clusters');
    addOutput(this, 'NextCommand', `fleetgate login ${this.url}`, 'Sign in as an admin, then add a cluster');
    addOutput(this, 'AdminFunction', admin.function.functionName, 'Invoke this when the identity provider is down');
    addOutput(this, 'BrokerRole', broker.role.roleArn, 'Trust this in stores and in other accounts');
    addOutput(this, 'ScanRole', scanning.scan.role.roleArn, 'Trust this in the roles of scannerRoles');
    addOutput(this, 'Table', tableName, 'Outlives the stack');
    addOutput(this, 'Key', keyArn, 'Outlives the stack');
    addOutput(this, 'AuditLogGroup', logGroup.logGroupName, 'Outlives the stack');
  }

  private addReplicas(hubProps: FleetgateProps, settings: ReadOnlyFunctionsProps['settings'], homeHost: string): void {
    const { domain, replicas = [] } = hubProps;
    // `validateProps` has rejected replicas without a domain.
    if (!domain) return;
    const homeStack = Stack.of(this);
    // If the home region is in a VPC, a replica without its own `network` gets a new VPC.
    const defaultNetwork = hubProps.network ? {} : undefined;
    for (const { region, network = defaultNetwork } of replicas) {
      const stack = createRegionalStack(this, region, region);
      new HubReplica(stack, 'Replica', { hubProps, homeStack, domain, settings, homeHost, network });
    }
  }

  private addEdge(hubProps: FleetgateProps, settings: ReadOnlyFunctionsProps['settings'], originHost: string): void {
    const { edge, replicas = [] } = hubProps;
    if (!edge) return;
    const url = `https://${edge.domain.name}`;
    const regions: EdgeSettings['regions'] = [Stack.of(this).region, ...replicas.map(({ region }) => region)];
    new HubEdge(createRegionalStack(this, 'edge', 'us-east-1'), 'Edge', {
      ...edge,
      settings: { table: settings.table, url, proxyUrl: settings.proxyUrl, regions },
      originHost,
    });
  }
}
