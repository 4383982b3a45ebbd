import { HttpUrlIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import { Construct } from 'constructs';
import { CustomDomain } from './custom-domain.ts';
import { HubAlarms } from './hub-alarms.ts';
import { HubApi } from './hub-api.ts';
import { HubNetwork } from './hub-network.ts';
import { createAuditLogGroup } from './log-groups.ts';
import { addOutput } from './outputs.ts';
import type { DomainProps, FleetgateProps, NetworkProps } from './props.ts';
import { createReadOnlyFunctions, type ReadOnlyFunctionsProps } from './read-only-functions.ts';

interface HubReplicaProps extends Pick<ReadOnlyFunctionsProps, 'homeStack' | 'settings'> {
  readonly hubProps: FleetgateProps;
  readonly domain: DomainProps;
  /** The generated host name of the home gateway. Latency routing could resolve `domain` back to this region. */
  readonly homeHost: string;
  readonly network?: NetworkProps;
}

/**
 * Runs review and broker on one region's replica of the table.
 * The gateway forwards every other request to the home region, which is the only one that writes.
 */
export class HubReplica extends Construct {
  constructor(scope: Construct, id: string, props: HubReplicaProps) {
    super(scope, id);
    const { hubProps, homeStack, domain, settings } = props;
    const logGroup = createAuditLogGroup(this, hubProps.auditRetentionDays);
    const { review, broker } = createReadOnlyFunctions(this, {
      homeStack,
      settings: { ...settings, homeRegion: homeStack.region },
      brokerResources: hubProps.broker,
      logGroup,
      network: props.network && new HubNetwork(this, 'Network', props.network),
    });

    // An ACM certificate is regional, so this region cannot use the home region's `certificateArn`.
    const customDomain = new CustomDomain(this, 'Domain', { ...domain, certificateArn: undefined });
    const api = new HubApi(this, 'Api', { ...hubProps.limits, domain: customDomain.createGatewayDomain() });
    api.addRoutes({ review, broker, defaultIntegration: new HttpUrlIntegration('Home', `https://${props.homeHost}`) });
    addOutput(this, 'BrokerRole', broker.role.roleArn, 'Trust this too, in stores and in other accounts');
    addOutput(this, 'AuditLogGroup', logGroup.logGroupName, "The audit trail of this region's reviews and secrets");

    if (hubProps.monitoring && settings.metricsHub) {
      const functions = { review: review.function, broker: broker.function };
      new HubAlarms(this, 'Alarms', { ...hubProps.monitoring, metricsHub: settings.metricsHub, functions });
    }
  }
}
