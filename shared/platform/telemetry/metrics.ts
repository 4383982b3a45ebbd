import type { Clock } from '../clock/clock.ts';

export const METRIC_NAMESPACE = 'Fleetgate';

/** The functions write these metrics, and the dashboard and the alarms read them. */
const METRIC_UNITS = {
  Requests: 'Count',
  Denials: 'Count',
  Faults: 'Count',
  Latency: 'Milliseconds',
  Clusters: 'Count',
  DueClusters: 'Count',
  StaleClusters: 'Count',
  Passes: 'Count',
  FailedPasses: 'Count',
  PassDuration: 'Milliseconds',
  RecoveryTokens: 'Count',
} as const;

export type MetricName = keyof typeof METRIC_UNITS;
export type FunctionName = 'review' | 'broker' | 'admin' | 'proxy' | 'dispatch' | 'scan';

export type WriteMetrics = (values: Partial<Record<MetricName, number>>) => void;

/** Each call writes one line in CloudWatch's embedded metric format, which needs no request and no permission. */
export function createEmbeddedMetricWriter(hub: string, functionName: FunctionName, clock: Clock): WriteMetrics {
  return (values) => {
    const Metrics = Object.keys(values).map((Name) => ({ Name, Unit: METRIC_UNITS[Name as MetricName] }));
    const directive = { Namespace: METRIC_NAMESPACE, Dimensions: [['Hub', 'Function']], Metrics };
    const _aws = { Timestamp: clock.now(), CloudWatchMetrics: [directive] };
    process.stdout.write(`${JSON.stringify({ _aws, Hub: hub, Function: functionName, ...values })}\n`);
  };
}
