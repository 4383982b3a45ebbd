import { ArnFormat, Duration, RemovalPolicy, Stack, Validations } from 'aws-cdk-lib';
import {
  AllowedMethods,
  CachePolicy,
  Distribution,
  LambdaEdgeEventType,
  OriginRequestPolicy,
  SecurityPolicyProtocol,
  ViewerProtocolPolicy,
} from 'aws-cdk-lib/aws-cloudfront';
import { HttpOrigin } from 'aws-cdk-lib/aws-cloudfront-origins';
import type { IVersion } from 'aws-cdk-lib/aws-lambda';
import { CloudFrontTarget } from 'aws-cdk-lib/aws-route53-targets';
import { Construct } from 'constructs';
import { FUNCTION_PATHS } from '../../shared/api/function-paths.ts';
import { EDGE_SETTINGS_HEADER, type EdgeSettings } from '../../shared/platform/lambda/edge-settings.ts';
import { CustomDomain } from './custom-domain.ts';
import { HubFunction } from './hub-function.ts';
import { addOutput } from './outputs.ts';
import { buildAllowStatements, buildReviewPermissions } from './permissions.ts';
import type { EdgeProps } from './props.ts';
import { formatTableArn } from './table-arn.ts';

/**
 * CloudFront caches responses with these statuses for ten seconds by default, even with caching disabled.
 * It would then return one caller's error to the next caller.
 */
const CACHEABLE_ERROR_STATUSES = [400, 403, 404, 405, 414, 500, 501, 502, 503, 504];

interface HubEdgeProps extends EdgeProps {
  readonly settings: EdgeSettings;
  /** The host name of the regional hub, which receives every request that the edge function does not handle. */
  readonly originHost: string;
}

/** CloudFront in front of the hub, with review as a Lambda@Edge function. It must be in us-east-1. */
export class HubEdge extends Construct {
  constructor(scope: Construct, id: string, { domain, settings, originHost }: HubEdgeProps) {
    super(scope, id);
    const customHeaders = { [EDGE_SETTINGS_HEADER]: Stack.of(this).toJsonString(settings) };
    const originBehavior = {
      origin: new HttpOrigin(originHost, { customHeaders }),
      allowedMethods: AllowedMethods.ALLOW_ALL,
      viewerProtocolPolicy: ViewerProtocolPolicy.HTTPS_ONLY,
      cachePolicy: CachePolicy.CACHING_DISABLED,
      originRequestPolicy: OriginRequestPolicy.ALL_VIEWER_EXCEPT_HOST_HEADER,
    };
    const functionVersion = this.createReviewVersion(settings);
    const reviewBehavior = {
      ...originBehavior,
      edgeLambdas: [{ functionVersion, eventType: LambdaEdgeEventType.ORIGIN_REQUEST, includeBody: true }],
    };

    const customDomain = new CustomDomain(this, 'Domain', domain);
    const distribution = new Distribution(this, 'Distribution', {
      comment: 'Fleetgate',
      domainNames: [domain.name],
      certificate: customDomain.certificate,
      minimumProtocolVersion: SecurityPolicyProtocol.TLS_V1_2_2021,
      defaultBehavior: originBehavior,
      additionalBehaviors: Object.fromEntries(
        FUNCTION_PATHS.review.map((path) => [path.replace('{rest+}', '*'), reviewBehavior]),
      ),
      errorResponses: CACHEABLE_ERROR_STATUSES.map((httpStatus) => ({ httpStatus, ttl: Duration.seconds(0) })),
    });
    customDomain.addAliasRecord({
      dnsName: distribution.domainName,
      hostedZoneId: CloudFrontTarget.getHostedZoneId(this),
    });
    addOutput(this, 'Url', settings.url, 'The hub, with reviews answered at the edge');

    Validations.of(distribution).acknowledge(
      { id: 'AwsSolutions-CFR1', reason: 'Access follows from the token, wherever its holder is.' },
      { id: 'AwsSolutions-CFR2', reason: 'Each request needs a token. A web ACL is for the owner to choose.' },
      { id: 'AwsSolutions-CFR3', reason: 'Each review is in the audit trail, and paths may name secrets.' },
    );
  }

  private createReviewVersion({ table, regions }: EdgeSettings): IVersion {
    const stack = Stack.of(this);
    // The log groups are named after the function, so the role's policy needs a fixed function name.
    // Lambda limits that name to 64 characters.
    const functionName = `${stack.stackName.slice(0, 57)}-review`;
    const logGroupArnPattern = stack.formatArn({
      service: 'logs',
      region: '*',
      resource: 'log-group',
      resourceName: `/aws/lambda/us-east-1.${functionName}:*`,
      arnFormat: ArnFormat.COLON_RESOURCE_NAME,
    });
    const { function: review } = new HubFunction(this, 'Review', {
      bundle: 'review-edge',
      functionName,
      settings: {},
      permissions: [
        ...buildReviewPermissions({ tableArns: regions.map((region) => formatTableArn(this, table, region)) }),
        ...buildAllowStatements(
          ['logs:CreateLogGroup', 'logs:CreateLogStream', 'logs:PutLogEvents'],
          [logGroupArnPattern],
        ),
      ],
    });
    // CloudFront releases a version hours after its last use. Deleting the version earlier fails the stack update.
    review.currentVersion.applyRemovalPolicy(RemovalPolicy.RETAIN);
    return review.currentVersion;
  }
}
