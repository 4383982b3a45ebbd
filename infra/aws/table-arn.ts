import { Stack } from 'aws-cdk-lib';
import type { Construct } from 'constructs';

/** `region` defaults to the region of the stack that contains `scope`. */
export function formatTableArn(scope: Construct, tableName: string, region?: string): string {
  return Stack.of(scope).formatArn({ service: 'dynamodb', resource: 'table', resourceName: tableName, region });
}
