import { expect, test } from 'vitest';
import { sendRequest } from '../../lab/request.ts';
import { buildFunctionUrlEvent, buildQueueEvent } from './harness/events.ts';
import { issueRecoveryToken } from './harness/recovery-tokens.ts';
import { sendReview } from './harness/reviews.ts';

/** Sends each function the requests that make it write all of its metrics. */
async function invokeEveryFunction(hub, lambdas) {
  const url = await hub.startGateway(lambdas);
  const messages = [{ Body: '{"task": "scan", "cluster": "prod"}' }, { Body: 'not a request' }];
  await Promise.all([
    sendReview(url),
    sendRequest(`${url}/secretstore/none/secrets/db`, { body: {} }),
    sendRequest(`${url}/healthz`).then(() => issueRecoveryToken(lambdas.admin)),
    lambdas.proxy.invoke(buildFunctionUrlEvent({ url: '/clusters/prod/api' }, 'proxy.example.com')),
    lambdas.dispatch.invoke({ action: 'dispatch' }),
    lambdas.scan.invoke(buildQueueEvent(messages)),
  ]);
  await hub.queue.drainMessages();
}

function getLogLines(lambdas) {
  return Object.values(lambdas).flatMap(({ logLines }) => logLines);
}

/** Lists the hub's metrics that the alarms and dashboard read, as "namespace name Function value Hub value". */
function listMonitoredMetrics(stack) {
  const alarmMetrics = stack
    .getResources('AWS::CloudWatch::Alarm')
    // An alarm on a math expression lists its metrics. Any other alarm has the fields of its one metric.
    .flatMap((alarm) => alarm.Metrics?.flatMap(({ MetricStat }) => MetricStat?.Metric ?? []) ?? alarm)
    .map(({ Namespace, MetricName, Dimensions }) => [
      Namespace,
      MetricName,
      ...Dimensions.flatMap(({ Name, Value }) => [Name, Value]),
    ]);
  const { widgets } = JSON.parse(stack.getResources('AWS::CloudWatch::Dashboard')[0].DashboardBody);
  // A widget's metric has the same form, followed by an object of rendering options.
  const widgetMetrics = widgets
    .flatMap(({ properties }) => properties.metrics ?? [])
    .map((metric) => metric.filter((field) => typeof field === 'string'));
  return [...alarmMetrics, ...widgetMetrics]
    .map((metric) => metric.join(' '))
    .filter((metric) => metric.startsWith('Fleetgate '));
}

/** Lists the metrics that the functions have logged in the embedded metric format, in the same form. */
function listWrittenMetrics(lambdas) {
  const records = getLogLines(lambdas)
    .filter((line) => line.startsWith('{"_aws"'))
    .map((line) => JSON.parse(line));
  return records.flatMap(({ _aws, ...values }) => {
    const { Namespace, Dimensions, Metrics } = _aws.CloudWatchMetrics[0];
    const dimensions = Dimensions[0].toSorted().flatMap((name) => [name, values[name]]);
    const metricsWithValues = Metrics.filter(({ Name }) => values[Name] >= 0);
    return metricsWithValues.map(({ Name }) => [Namespace, Name, ...dimensions].join(' '));
  });
}

export function defineMetricTests(fixture) {
  test('the functions write every metric that an alarm or the dashboard reads', async () => {
    const { homeStack, createStackLambda } = fixture.production;
    const lambdas = {};
    for (const bundle of Object.keys(homeStack.functions)) lambdas[bundle] = createStackLambda(homeStack, bundle);
    await invokeEveryFunction(fixture.hub, lambdas);

    const monitoredMetrics = listMonitoredMetrics(homeStack);
    expect(monitoredMetrics.length).toBeGreaterThan(20);
    await expect.poll(() => listWrittenMetrics(lambdas)).toEqual(expect.arrayContaining(monitoredMetrics));
  });

  test('a hub without monitoring writes no metrics', async () => {
    const { hub } = fixture;
    await invokeEveryFunction(hub, hub.lambdas);
    expect(getLogLines(hub.lambdas).join()).not.toContain('"_aws"');
  });
}
