import { Stack } from 'aws-cdk-lib';
import { DomainName, type MTLSConfig } from 'aws-cdk-lib/aws-apigatewayv2';
import { Certificate, CertificateValidation, type ICertificate } from 'aws-cdk-lib/aws-certificatemanager';
import { CfnRecordSet, HostedZone } from 'aws-cdk-lib/aws-route53';
import { Construct } from 'constructs';
import { addOutput } from './outputs.ts';
import type { DomainProps } from './props.ts';

interface AliasTarget {
  readonly dnsName: string;
  readonly hostedZoneId: string;
}

interface LatencyRouting {
  readonly region: string;
  readonly setIdentifier: string;
}

/** The certificate and the DNS record of a custom domain name. */
export class CustomDomain extends Construct {
  readonly certificate: ICertificate;
  private readonly domain: DomainProps;

  constructor(scope: Construct, id: string, domain: DomainProps) {
    super(scope, id);
    this.domain = domain;
    const { name, hostedZoneId = '', certificateArn } = domain;
    this.certificate = certificateArn
      ? Certificate.fromCertificateArn(this, 'Certificate', certificateArn)
      : new Certificate(this, 'Certificate', {
          domainName: name,
          validation: CertificateValidation.fromDns(HostedZone.fromHostedZoneId(this, 'Zone', hostedZoneId)),
        });
  }

  /** Without a `hostedZoneId`, adds an output instead, from which the owner creates the record. */
  addAliasRecord(aliasTarget: AliasTarget, routing?: LatencyRouting): void {
    const { name, hostedZoneId } = this.domain;
    if (hostedZoneId) {
      new CfnRecordSet(this, 'Record', { hostedZoneId, name, type: 'A', aliasTarget, ...routing });
    } else {
      addOutput(this, 'Target', aliasTarget.dnsName, `Create a CNAME from ${name} to this`);
    }
  }

  /**
   * Creates the API Gateway domain name and its record. The record always uses latency routing, because Route 53
   * cannot convert a simple record when a replica is added later.
   */
  createGatewayDomain(mtls?: MTLSConfig): DomainName {
    const { region } = Stack.of(this);
    const gatewayDomain = new DomainName(this, 'Gateway', {
      domainName: this.domain.name,
      certificate: this.certificate,
      mtls,
    });
    this.addAliasRecord(
      { dnsName: gatewayDomain.regionalDomainName, hostedZoneId: gatewayDomain.regionalHostedZoneId },
      { region, setIdentifier: region },
    );
    return gatewayDomain;
  }
}
