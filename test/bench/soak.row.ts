import assert from 'node:assert';
import { REVIEW_PATH } from '../../shared/domain/reviews/protocol.ts';
import { createCa } from '../lab/certificates.ts';
import { startCluster } from '../lab/cluster.ts';
import { serveHub } from '../lab/hub.ts';
import { sendRequestExpectingOk } from '../lab/request.ts';
import { startTokenIssuer } from '../lab/token-issuer.ts';
import { runUnderLoad } from '../lab/traffic.ts';
import { generateFleet } from './harness/fleet.ts';
import { assertReview, populateHub, readDefaultRbac, runWithRbacChanges } from './harness/fleet-hub.ts';
import { buildHeapFlags, readHeap } from './harness/heap.ts';
import { runLoad } from './harness/load.ts';
import type { BenchRow } from './harness/row.ts';
import { readResidentMegabytes } from './harness/timing.ts';
import { signCallerTokens } from './review/deployment.ts';

const ROUND_COUNT = 10;
const NEW_TOKENS_PER_SECOND = 150;

export default {
  title: 'one `serve` under load for ten times --seconds, with new tokens, changing RBAC and admins listing',
  requiredToolsets: ['kubernetes'],
  onlyWhenNamed: true,

  async run({ seed, clusters, seconds, reportResult, logProgress, deferCleanup }) {
    const [cluster, issuer, hub] = await Promise.all([
      startCluster(),
      startTokenIssuer(),
      serveHub([], { nodeFlags: buildHeapFlags(512) }),
    ]);
    for (const server of [cluster, issuer, hub]) deferCleanup(server.stop);
    const fleet = generateFleet({ seed, clusters });
    const fleetSetup = {
      hub,
      fleet,
      defaultRbac: await readDefaultRbac(cluster),
      ca: (await createCa({ rsa: true })).cert,
    };
    await hub.admin.apply([issuer.buildManifest('corp')]);
    logProgress(`indexing ${clusters} clusters`);
    await populateHub(fleetSetup);
    const addResult = await hub.runCli([
      'cluster',
      'add',
      'real',
      '--kubeconfig',
      cluster.kubeconfig,
      '--scan-interval',
      '1m',
    ]);
    assert.equal(addResult.code, 0, addResult.stderr);

    const listIssuers = () => sendRequestExpectingOk(`${hub.url}/api/issuers`, { token: hub.adminToken });
    const readings = [];
    for (let round = 0; round < ROUND_COUNT; round++) {
      const tokens = await signCallerTokens(issuer, fleet, NEW_TOKENS_PER_SECOND * seconds);
      const requests = tokens.map((token) => ({ path: REVIEW_PATH, token, body: {} }));
      const runReviewLoad = () =>
        runLoad({
          url: hub.url,
          requests,
          seconds,
          expectedStatus: 201,
          assertBody: (text) => assertReview(fleet, text),
        });
      const { responseCount } = await runWithRbacChanges(fleetSetup, seed + round, () =>
        runUnderLoad([listIssuers], runReviewLoad),
      );
      const { live } = await readHeap(hub.process);
      const resident = await readResidentMegabytes(hub.process.child.pid);
      readings.push({ live, resident });
      logProgress(`${responseCount} reviews; ${Math.round(live)} MB live, ${Math.round(resident)} MB resident`);
    }

    // The baseline is taken at half time, because the caches grow during the first rounds.
    const halfTimeReading = readings[ROUND_COUNT / 2 - 1];
    const finalReading = readings[ROUND_COUNT - 1];
    for (const kind of ['live', 'resident']) {
      const baseline = { name: 'that at half time', value: halfTimeReading[kind] };
      reportResult({
        label: `Memory at the end, ${kind}`,
        value: finalReading[kind],
        unit: 'MB',
        baseline,
        target: { atMost: 1.05 },
      });
    }
    assert.equal((await hub.admin.get('clusters', 'real')).status.stale, false);
  },
} satisfies BenchRow;
