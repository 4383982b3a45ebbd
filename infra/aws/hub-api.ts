import { Stack, Validations } from 'aws-cdk-lib';
import { AccessLogFormat } from 'aws-cdk-lib/aws-apigateway';
import {
  HttpApi,
  HttpRoute,
  type HttpRouteIntegration,
  HttpRouteKey,
  type IDomainName,
  LogGroupLogDestination,
} from 'aws-cdk-lib/aws-apigatewayv2';
import { HttpLambdaIntegration } from 'aws-cdk-lib/aws-apigatewayv2-integrations';
import { Construct } from 'constructs';
import { FUNCTION_PATHS } from '../../shared/api/function-paths.ts';
import type { HubFunction } from './hub-function.ts';
import { createOperationalLogGroup } from './log-groups.ts';

/** The log omits the path and the query, because they may name a secret or a person. Only the audit trail has them. */
const ACCESS_LOG_FIELDS = {
  requestId: '$context.requestId',
  time: '$context.requestTime',
  ip: '$context.identity.sourceIp',
  route: '$context.routeKey',
  status: '$context.status',
  latency: '$context.responseLatency',
  error: '$context.error.message',
};

interface HubApiProps {
  readonly requestsPerSecond?: number;
  readonly domain?: IDomainName;
  /** Disables the generated host name, so that `domain` is the only endpoint. */
  readonly domainOnly?: boolean;
}

interface RouteTargets {
  readonly review: HubFunction;
  readonly broker: HubFunction;
  /** Handles every other request. Without it the gateway would respond with 404, which makes ESO delete a secret. */
  readonly defaultIntegration: HttpRouteIntegration;
}

export function createLambdaIntegration(target: HubFunction): HttpLambdaIntegration {
  return new HttpLambdaIntegration('Invoke', target.function);
}

/** A throttled HTTP API. `addRoutes` is a separate step, because the functions' settings contain the API's address. */
export class HubApi extends Construct {
  private readonly api: HttpApi;
  /** The gateway's generated host name. */
  readonly host: string;

  constructor(scope: Construct, id: string, { requestsPerSecond = 1000, domain, domainOnly }: HubApiProps) {
    super(scope, id);
    const { region, urlSuffix } = Stack.of(this);
    this.api = new HttpApi(this, 'Gateway', {
      apiName: this.node.path.replaceAll('/', '-'),
      createDefaultStage: false,
      disableExecuteApiEndpoint: domainOnly,
    });
    this.host = `${this.api.apiId}.execute-api.${region}.${urlSuffix}`;
    this.api.addStage('Stage', {
      stageName: '$default',
      autoDeploy: true,
      throttle: { rateLimit: requestsPerSecond, burstLimit: requestsPerSecond },
      domainMapping: domain && { domainName: domain },
      accessLogSettings: {
        destination: new LogGroupLogDestination(createOperationalLogGroup(this, 'AccessLogs')),
        format: AccessLogFormat.custom(JSON.stringify(ACCESS_LOG_FIELDS)),
      },
    });
    Validations.of(this).acknowledge({
      id: 'AwsSolutions-APIG4',
      reason: 'Each function verifies tokens itself, against issuers that are added at run time.',
    });
  }

  addRoutes({ review, broker, defaultIntegration }: RouteTargets): void {
    this.addFunctionRoutes(FUNCTION_PATHS.review, review);
    this.addFunctionRoutes(FUNCTION_PATHS.broker, broker);
    new HttpRoute(this, 'Otherwise', {
      httpApi: this.api,
      routeKey: HttpRouteKey.DEFAULT,
      integration: defaultIntegration,
    });
  }

  private addFunctionRoutes(paths: readonly string[], target: HubFunction): void {
    const integration = createLambdaIntegration(target);
    for (const path of paths) this.api.addRoutes({ path, integration });
  }
}
