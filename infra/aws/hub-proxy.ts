import { Fn } from 'aws-cdk-lib';
import { type FunctionUrl, FunctionUrlAuthType, InvokeMode } from 'aws-cdk-lib/aws-lambda';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import { HubFunction, type HubFunctionProps } from './hub-function.ts';
import { HubNetwork } from './hub-network.ts';
import { buildProxyPermissions, type StateArns } from './permissions.ts';
import type { ProxyServiceProps } from './props.ts';
import { ProxyService } from './proxy-service.ts';

interface HubProxyProps extends Pick<HubFunctionProps, 'settings' | 'network' | 'reservedConcurrency'> {
  readonly state: StateArns;
  readonly logGroup: ILogGroup;
  readonly service?: ProxyServiceProps;
}

/** The proxy has its own origin, a function URL, because the gateway cannot stream responses. */
export class HubProxy extends Construct {
  readonly handler: HubFunction;
  readonly functionUrl: FunctionUrl;
  readonly url: string;

  constructor(scope: Construct, id: string, { state, service, ...commonProps }: HubProxyProps) {
    super(scope, id);
    this.handler = new HubFunction(this, 'Handler', {
      ...commonProps,
      bundle: 'proxy',
      permissions: buildProxyPermissions(state),
      additionalPrincipals: service && ['ecs-tasks.amazonaws.com'],
    });
    // kubectl cannot sign requests for IAM, so the proxy verifies each request's token itself.
    this.functionUrl = this.handler.function.addFunctionUrl({
      authType: FunctionUrlAuthType.NONE,
      invokeMode: InvokeMode.RESPONSE_STREAM,
    });
    this.url = `https://${service?.domain.name ?? Fn.parseDomainName(this.functionUrl.url)}`;
    if (!service) return;

    const network = commonProps.network ?? new HubNetwork(this, 'Network', {});
    new ProxyService(this, 'Service', { ...commonProps, ...service, network, role: this.handler.role });
  }
}
