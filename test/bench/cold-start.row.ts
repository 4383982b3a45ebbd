import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { buildLambdaOptions } from '../../scripts/bundles.ts';
import { buildExposureManifests } from '../e2e/aws/harness/exposed-secret.ts';
import { REPOSITORY_ROOT } from '../lab/programs.ts';
import { startServer } from '../lab/servers.ts';
import { createTempDirectory } from '../lab/temp-files.ts';
import { buildPostEvent, getBundleDirectory, startLambdaFixture } from './cold-start/lambda-fixture.ts';
import type { BenchRow } from './harness/row.ts';
import { measureDurations } from './harness/timing.ts';

/** Lists the entry file and the chunks that it imports statically. The other chunks load on first use. */
function listStartupFiles(directory): string[] {
  // Iteration over a Set also visits the members that are added during it.
  const files = new Set(['index.mjs']);
  for (const file of files) {
    const source = readFileSync(join(directory, file), 'utf8');
    for (const match of source.matchAll(/(?:from|import)"\.\/([\w-]+\.mjs)"/g)) files.add(match[1]);
  }
  return [...files];
}

function sumKilobytes(directory, files): number {
  return files.reduce((sum, file) => sum + statSync(join(directory, file)).size, 0) / 1000;
}

/** Returns a task that invokes `lambda` once and then stops its instance, so that each run is a cold start. */
function createColdStartTask(lambda, event, assertBody) {
  return async () => {
    const { body } = await lambda.invoke(event);
    assertBody(JSON.parse(body));
    await lambda.stop();
  };
}

export default {
  title: 'Cold start, from a new Node 24 process to the first answer',
  requiredToolsets: ['node24'],

  async run(bench) {
    const { reportResult, deferCleanup, seconds } = bench;
    const { issuer, hub, reviewEvent, expectedClusters, createBundleLambda } = await startLambdaFixture(bench);
    const baselineDirectory = createTempDirectory();
    await build({
      ...buildLambdaOptions('baseline', 'test/bench/cold-start/baseline-handler.ts'),
      outdir: baselineDirectory,
      absWorkingDir: REPOSITORY_ROOT,
    });

    const store = await startServer((_, response) => response.end('{"SecretString": "value"}'));
    deferCleanup(store.stop);
    await hub.admin.apply(buildExposureManifests('bench', issuer, { region: 'us-east-1' }));
    const secretEvent = buildPostEvent('/secretstore/bench/secrets/exposed/bench', {
      'x-workload-token': await issuer.signToken({ sub: 'job' }),
    });

    const baselineLambda = createBundleLambda(baselineDirectory, { JWKS_URL: issuer.jwksUrl });
    const reviewLambda = createBundleLambda(getBundleDirectory('review'));
    const brokerLambda = createBundleLambda(getBundleDirectory('broker'), {
      AWS_ENDPOINT_URL_SECRETS_MANAGER: store.url,
    });
    const durations = await measureDurations(Math.max(11, 2 * seconds), {
      baseline: createColdStartTask(baselineLambda, reviewEvent, ({ found }) => assert(found)),
      review: createColdStartTask(reviewLambda, reviewEvent, ({ status }) =>
        assert.equal(status.clusters.length, expectedClusters.length),
      ),
      broker: createColdStartTask(brokerLambda, secretEvent, (body) => assert.deepEqual(body, { value: 'value' })),
    });

    const baseline = { name: 'a minimal Hono, jose and DynamoDB handler', value: durations.baseline };
    for (const name of ['review', 'broker']) {
      reportResult({ label: name, value: durations[name], unit: 'ms', baseline, target: { atMost: 1.2 } });
      const directory = getBundleDirectory(name);
      reportResult({
        label: `${name}, loaded at start`,
        value: sumKilobytes(directory, listStartupFiles(directory)),
        unit: 'KB',
        target: { atMost: 600 },
      });
      reportResult({
        label: `${name}, with all that loads on first use`,
        value: sumKilobytes(directory, readdirSync(directory)),
        unit: 'KB',
      });
    }
  },
} satisfies BenchRow;
