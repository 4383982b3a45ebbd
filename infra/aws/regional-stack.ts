import { Stack, Stage, Token } from 'aws-cdk-lib';
import type { Construct } from 'constructs';

/**
 * Creates a sibling of the hub's stack, for resources that must be in another region.
 * `cdk deploy --all` deploys the stacks in dependency order.
 */
export function createRegionalStack(hub: Construct, nameSuffix: string, region: string): Stack {
  const homeStack = Stack.of(hub);
  return new Stack(Stage.of(hub), `${homeStack.node.id}-${hub.node.id}-${nameSuffix}`, {
    env: { region, account: Token.isUnresolved(homeStack.account) ? undefined : homeStack.account },
    tags: homeStack.tags.tagValues(),
    crossRegionReferences: true,
  });
}
