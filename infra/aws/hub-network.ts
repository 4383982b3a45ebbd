import { Fn, RemovalPolicy } from 'aws-cdk-lib';
import {
  CfnEIP,
  FlowLogDestination,
  FlowLogTrafficType,
  GatewayVpcEndpointAwsService,
  IpAddresses,
  type IVpc,
  NatProvider,
  SecurityGroup,
  Vpc,
} from 'aws-cdk-lib/aws-ec2';
import { Construct } from 'constructs';
import { createOperationalLogGroup } from './log-groups.ts';
import { addOutput } from './outputs.ts';
import type { NetworkProps } from './props.ts';

const ZONE_COUNT = 2;

/** The VPC from which the hub calls clusters, stores and issuers. */
export class HubNetwork extends Construct {
  readonly vpc: IVpc;
  /** Private API servers and stores must allow inbound connections from this group. */
  readonly securityGroup: SecurityGroup;

  constructor(scope: Construct, id: string, { vpc, vpcId, cidr = '10.213.0.0/20' }: NetworkProps) {
    super(scope, id);
    if (vpc) this.vpc = vpc;
    else if (vpcId) this.vpc = Vpc.fromLookup(this, 'Vpc', { vpcId });
    else this.vpc = this.createVpc(cidr);
    this.securityGroup = new SecurityGroup(this, 'Egress', { vpc: this.vpc, description: 'Calls from Fleetgate' });
    addOutput(this, 'SecurityGroup', this.securityGroup.securityGroupId, 'Allow this on private clusters and stores');
  }

  private createVpc(cidr: string): Vpc {
    const addresses = Array.from(
      { length: ZONE_COUNT },
      (_, zoneIndex) => new CfnEIP(this, `Address${zoneIndex}`, { domain: 'vpc' }),
    );
    // Allowlists still contain these addresses after the stack is deleted, so another account must not get them.
    for (const address of addresses) address.applyRemovalPolicy(RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE);
    const publicIps = addresses.map(({ attrPublicIp }) => attrPublicIp).join(',');
    addOutput(this, 'EgressAddresses', publicIps, "The hub's calls come from these addresses");

    return new Vpc(this, 'Vpc', {
      ipAddresses: IpAddresses.cidr(cidr),
      // CloudFormation selects the zones, so the template does not depend on a cached context lookup.
      availabilityZones: addresses.map((_, zoneIndex) => Fn.select(zoneIndex, Fn.getAzs())),
      natGatewayProvider: NatProvider.gateway({
        eipAllocationIds: addresses.map(({ attrAllocationId }) => attrAllocationId),
      }),
      gatewayEndpoints: { DynamoDB: { service: GatewayVpcEndpointAwsService.DYNAMODB } },
      flowLogs: {
        Rejected: {
          trafficType: FlowLogTrafficType.REJECT,
          destination: FlowLogDestination.toCloudWatchLogs(createOperationalLogGroup(this, 'FlowLogs')),
        },
      },
    });
  }
}
