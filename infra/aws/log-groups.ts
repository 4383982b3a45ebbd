import { RemovalPolicy } from 'aws-cdk-lib';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';

/** Creates the log group of the audit trail, which is retained when the stack is deleted. */
export function createAuditLogGroup(scope: Construct, retentionDays: number = RetentionDays.THIRTEEN_MONTHS): LogGroup {
  return new LogGroup(scope, 'AuditLogs', { retention: retentionDays, removalPolicy: RemovalPolicy.RETAIN });
}

/** Creates a log group that holds no audit records, and is therefore deleted with the stack. */
export function createOperationalLogGroup(scope: Construct, id: string): LogGroup {
  return new LogGroup(scope, id, { retention: RetentionDays.ONE_MONTH, removalPolicy: RemovalPolicy.DESTROY });
}
