import { AlarmStatusWidget, Dashboard, GraphWidget, type IAlarm, type IMetric } from 'aws-cdk-lib/aws-cloudwatch';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type { MetricName } from '../../shared/platform/telemetry/metrics.ts';
import { createHubMetric } from './hub-metric.ts';

const HTTP_FUNCTIONS = ['review', 'broker', 'admin', 'proxy'];
/** The proxy is omitted, because latency is not meaningful for its streams. */
const LATENCY_FUNCTIONS = ['review', 'broker', 'admin'];
const FLEET_METRICS: MetricName[] = ['Clusters', 'DueClusters', 'StaleClusters'];

interface HubDashboardProps {
  /** The value of the metrics' `Hub` dimension. */
  readonly metricsHub: string;
  readonly alarms: IAlarm[];
  readonly scanQueue: IQueue;
}

export class HubDashboard extends Construct {
  constructor(scope: Construct, id: string, { metricsHub, alarms, scanQueue }: HubDashboardProps) {
    super(scope, id);
    const createFunctionMetrics = (functionNames: string[], metricName: MetricName, statistic?: string) =>
      functionNames.map((name) => createHubMetric(metricsHub, name, metricName, statistic).with({ label: name }));
    const fleetMetrics = FLEET_METRICS.map((name) => createHubMetric(metricsHub, 'dispatch', name, 'Maximum'));

    new Dashboard(this, 'Dashboard', {
      widgets: [
        [new AlarmStatusWidget({ title: 'Alarms', alarms, width: 24, height: 4 })],
        [
          createGraph('Requests', createFunctionMetrics(HTTP_FUNCTIONS, 'Requests')),
          createGraph('Denials (401 and 403)', createFunctionMetrics(HTTP_FUNCTIONS, 'Denials')),
          createGraph('Faults (5xx)', createFunctionMetrics(HTTP_FUNCTIONS, 'Faults')),
        ],
        [
          createGraph('Latency, median', createFunctionMetrics(LATENCY_FUNCTIONS, 'Latency', 'p50')),
          createGraph('Latency, p99', createFunctionMetrics(LATENCY_FUNCTIONS, 'Latency', 'p99')),
          createGraph('Fleet', fleetMetrics),
        ],
        [
          createGraph('Passes', [
            createHubMetric(metricsHub, 'scan', 'Passes'),
            createHubMetric(metricsHub, 'scan', 'FailedPasses'),
          ]),
          createGraph('Pass duration, p99', [createHubMetric(metricsHub, 'scan', 'PassDuration', 'p99')]),
          createGraph(
            'Scan queue',
            [scanQueue.metricApproximateNumberOfMessagesVisible()],
            [scanQueue.metricApproximateAgeOfOldestMessage()],
          ),
        ],
      ],
    });
  }
}

function createGraph(title: string, leftAxisMetrics: IMetric[], rightAxisMetrics?: IMetric[]): GraphWidget {
  return new GraphWidget({ title, left: leftAxisMetrics, right: rightAxisMetrics, width: 8 });
}
