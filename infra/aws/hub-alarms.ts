import {
  Alarm,
  type AlarmProps,
  ComparisonOperator,
  MathExpression,
  TreatMissingData,
} from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type { FunctionName } from '../../shared/platform/telemetry/metrics.ts';
import { createHubMetric, METRIC_PERIOD } from './hub-metric.ts';
import { addOutput } from './outputs.ts';
import { buildAllowStatements } from './permissions.ts';
import type { MonitoringProps } from './props.ts';

const LATENCY_THRESHOLDS_MS = { review: 2000, broker: 3000 };

interface HubAlarmsProps extends MonitoringProps {
  /** The value of the metrics' `Hub` dimension. */
  readonly metricsHub: string;
  readonly functions: Partial<Record<FunctionName, IFunction>>;
  /** Only the home region scans, so a replica has no dead-letter queue. */
  readonly deadLetterQueue?: IQueue;
}

/** Each evaluation period and datapoint is one minute. By default, a value above zero breaches the threshold. */
interface AlarmOptions extends Omit<AlarmProps, 'threshold'> {
  readonly threshold?: number;
  readonly summary: string;
  /** The section of docs/operations.md that says how to respond to the alarm. */
  readonly runbookSection: string;
}

/** One region's alarms, and the topic that they notify. */
export class HubAlarms extends Construct {
  readonly topic: Topic;
  readonly alarms: Alarm[] = [];

  constructor(scope: Construct, id: string, { metricsHub, functions, deadLetterQueue, emails = [] }: HubAlarmsProps) {
    super(scope, id);
    this.topic = this.createTopic(emails);
    this.addErrorAlarms(metricsHub, functions);
    this.addLatencyAlarms(metricsHub);
    if (deadLetterQueue) this.addHomeRegionAlarms(metricsHub, deadLetterQueue);
  }

  private createTopic(emails: readonly string[]): Topic {
    const topic = new Topic(this, 'Topic', { enforceSSL: true });
    for (const email of emails) topic.addSubscription(new EmailSubscription(email));
    // `enforceSSL` replaces the topic's default policy, which would have allowed CloudWatch to publish.
    const sameAccountCondition = { StringEquals: { 'aws:SourceAccount': topic.stack.account } };
    for (const statement of buildAllowStatements(['sns:Publish'], [topic.topicArn], sameAccountCondition)) {
      statement.addPrincipals(new ServicePrincipal('cloudwatch.amazonaws.com'));
      topic.addToResourcePolicy(statement);
    }
    addOutput(this, 'Topic', topic.topicArn, "Subscribe to this for the hub's alarms");
    return topic;
  }

  private addErrorAlarms(metricsHub: string, functions: HubAlarmsProps['functions']): void {
    for (const [name, lambdaFunction] of Object.entries(functions)) {
      const crashes = lambdaFunction.metricErrors({ period: METRIC_PERIOD });
      const crashesAndFaults = new MathExpression({
        expression: 'FILL(crashes, 0) + FILL(faults, 0)',
        usingMetrics: { crashes, faults: createHubMetric(metricsHub, name, 'Faults') },
        period: METRIC_PERIOD,
      });
      this.addAlarm(`${name}Errors`, {
        summary: `${name} crashes or answers 5xx`,
        runbookSection: 'Errors',
        // Dispatch sends no HTTP responses, so each of its faults is a crash.
        metric: name === 'dispatch' ? crashes : crashesAndFaults,
        datapointsToAlarm: 3,
        evaluationPeriods: 5,
      });
    }
  }

  private addLatencyAlarms(metricsHub: string): void {
    for (const [name, threshold] of Object.entries(LATENCY_THRESHOLDS_MS)) {
      this.addAlarm(`${name}Latency`, {
        summary: `${name} is slow`,
        runbookSection: 'Latency',
        metric: createHubMetric(metricsHub, name, 'Latency', 'p99'),
        threshold,
        datapointsToAlarm: 5,
        evaluationPeriods: 10,
      });
    }
  }

  private addHomeRegionAlarms(metricsHub: string, deadLetterQueue: IQueue): void {
    this.addAlarm('StaleClusters', {
      summary: 'Some clusters have had no good scan for three intervals',
      runbookSection: 'Stale clusters',
      metric: createHubMetric(metricsHub, 'dispatch', 'StaleClusters', 'Maximum'),
      datapointsToAlarm: 10,
      evaluationPeriods: 10,
    });
    this.addAlarm('SilentScheduler', {
      summary: 'Dispatch has not finished a run for five minutes',
      runbookSection: 'Silent scheduler',
      metric: createHubMetric(metricsHub, 'dispatch', 'Clusters', 'SampleCount'),
      comparisonOperator: ComparisonOperator.LESS_THAN_OR_EQUAL_TO_THRESHOLD,
      treatMissingData: TreatMissingData.BREACHING,
      datapointsToAlarm: 5,
      evaluationPeriods: 5,
    });
    this.addAlarm('DeadLetters', {
      summary: 'A scan failed three times without recording why',
      runbookSection: 'Dead letters',
      metric: deadLetterQueue.metricApproximateNumberOfMessagesVisible({ period: METRIC_PERIOD }),
      datapointsToAlarm: 1,
      evaluationPeriods: 1,
    });
    this.addAlarm('RecoveryToken', {
      summary: 'Someone became an admin through IAM',
      runbookSection: 'Recovery token',
      metric: createHubMetric(metricsHub, 'admin', 'RecoveryTokens'),
      datapointsToAlarm: 1,
      evaluationPeriods: 1,
    });
  }

  private addAlarm(id: string, { summary, runbookSection, ...alarmProps }: AlarmOptions): void {
    const alarm = new Alarm(this, id, {
      alarmDescription: `${summary}. See "${runbookSection}" in Fleetgate's docs/operations.md.`,
      threshold: 0,
      comparisonOperator: ComparisonOperator.GREATER_THAN_THRESHOLD,
      treatMissingData: TreatMissingData.NOT_BREACHING,
      ...alarmProps,
    });
    alarm.addAlarmAction(new SnsAction(this.topic));
    alarm.addOkAction(new SnsAction(this.topic));
    this.alarms.push(alarm);
  }
}
