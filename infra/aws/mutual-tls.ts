import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FileSystem } from 'aws-cdk-lib';
import { Asset } from 'aws-cdk-lib/aws-s3-assets';
import { Construct } from 'constructs';
import { toCaBundlePem } from '../../shared/platform/outbound/ca-bundle.ts';
import { CustomDomain } from './custom-domain.ts';
import { createLambdaIntegration, HubApi } from './hub-api.ts';
import type { HubFunction } from './hub-function.ts';
import { addOutput } from './outputs.ts';
import type { MutualTlsProps } from './props.ts';

interface MutualTlsApiProps extends MutualTlsProps {
  readonly review: HubFunction;
  readonly broker: HubFunction;
  readonly requestsPerSecond?: number;
}

/**
 * A second API for review and broker, whose only host name requires a client certificate.
 * Both functions also serve the main API. They read a certificate only from the gateway's event, and the main API's
 * events have none, so they reject every request there that requires a certificate.
 */
export class MutualTlsApi extends Construct {
  constructor(
    scope: Construct,
    id: string,
    { domain, caBundle, review, broker, requestsPerSecond }: MutualTlsApiProps,
  ) {
    super(scope, id);
    const path = join(FileSystem.mkdtemp('fleetgate-'), 'truststore.pem');
    writeFileSync(path, toCaBundlePem(caBundle));
    // An asset's key is its hash, so a changed bundle makes the gateway load it again.
    const { bucket, s3ObjectKey: key } = new Asset(this, 'Truststore', { path });

    const gatewayDomain = new CustomDomain(this, 'Domain', domain).createGatewayDomain({ bucket, key });
    const api = new HubApi(this, 'Api', { domain: gatewayDomain, domainOnly: true, requestsPerSecond });
    api.addRoutes({ review, broker, defaultIntegration: createLambdaIntegration(review) });
    addOutput(this, 'Url', `https://${domain.name}`, 'Reviews and the broker, for clients with a certificate');
  }
}
