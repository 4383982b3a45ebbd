import { Duration } from 'aws-cdk-lib';
import { Metric } from 'aws-cdk-lib/aws-cloudwatch';
import { METRIC_NAMESPACE, type MetricName } from '../../shared/platform/telemetry/metrics.ts';

export const METRIC_PERIOD = Duration.minutes(1);

/** Refers to a metric that a function writes. `metricsHub` and `functionName` are the values of its two dimensions. */
export function createHubMetric(
  metricsHub: string,
  functionName: string,
  metricName: MetricName,
  statistic = 'Sum',
): Metric {
  const dimensionsMap = { Hub: metricsHub, Function: functionName };
  return new Metric({ namespace: METRIC_NAMESPACE, metricName, dimensionsMap, statistic, period: METRIC_PERIOD });
}
