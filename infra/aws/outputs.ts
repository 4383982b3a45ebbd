import { CfnOutput, Stack } from 'aws-cdk-lib';
import type { Construct } from 'constructs';

/**
 * Adds a stack output whose key is the construct path of `scope` followed by `name`, such as `HubUrl`.
 * The CDK's default key ends in a hash, which scripts could not rely on.
 */
export function addOutput(scope: Construct, name: string, value: string, description: string): void {
  const { scopes } = scope.node;
  const scopesBelowStack = scopes.slice(scopes.indexOf(Stack.of(scope)) + 1);
  const constructIds = scopesBelowStack.map(({ node }) => node.id);
  const key = [...constructIds, name].join('').replace(/[^A-Za-z0-9]/g, '');
  new CfnOutput(scope, `${name}Output`, { key, value, description });
}
