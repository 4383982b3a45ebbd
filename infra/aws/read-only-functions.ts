import type { Stack } from 'aws-cdk-lib';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';
import type { Settings } from '../../shared/platform/lambda/settings.ts';
import { HubFunction } from './hub-function.ts';
import type { HubNetwork } from './hub-network.ts';
import { buildBrokerPermissions, buildReviewPermissions } from './permissions.ts';
import type { BrokerProps } from './props.ts';
import { formatTableArn } from './table-arn.ts';

export interface ReadOnlyFunctionsProps {
  readonly homeStack: Stack;
  readonly settings: Partial<Settings> & Pick<Settings, 'table' | 'key' | 'url' | 'proxyUrl'>;
  /** The AWS resources that the broker may access. */
  readonly brokerResources?: BrokerProps;
  readonly logGroup: ILogGroup;
  readonly network?: HubNetwork;
}

/** Review and broker never write to the table, so they are the same in the home region and in each replica region. */
export function createReadOnlyFunctions(scope: Construct, props: ReadOnlyFunctionsProps) {
  const { homeStack, settings, brokerResources, logGroup, network } = props;
  const state = { tableArns: [formatTableArn(scope, settings.table)], keyArn: settings.key };
  const commonProps = { settings, logGroup, network };
  const review = new HubFunction(scope, 'Review', {
    ...commonProps,
    bundle: 'review',
    permissions: buildReviewPermissions(state),
  });
  const broker = new HubFunction(scope, 'Broker', {
    ...commonProps,
    bundle: 'broker',
    permissions: buildBrokerPermissions(state, homeStack, brokerResources),
  });
  return { review, broker };
}
