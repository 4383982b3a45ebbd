import assert from 'node:assert';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { createCa } from '../lab/certificates.ts';
import { serveHub } from '../lab/hub.ts';
import { runKubectl } from '../lab/kubectl.ts';
import { buildClusterRole, buildRule } from '../lab/rbac-objects.ts';
import { createTempDirectory } from '../lab/temp-files.ts';
import { startTokenIssuer } from '../lab/token-issuer.ts';
import { generateFleet, PLATFORM_GROUP } from './harness/fleet.ts';
import { populateHub } from './harness/fleet-hub.ts';
import type { BenchRow } from './harness/row.ts';
import { measureDurations } from './harness/timing.ts';

const MAX_CLUSTER_COUNT = 1000;
const ROUND_COUNT = 7;

export default {
  title: 'kubeconfig sync, against kubectl reading the result',
  requiredToolsets: ['kubernetes'],

  async run({ seed, clusters, reportResult, logProgress, deferCleanup }) {
    const fleet = generateFleet({ seed, clusters: Math.min(clusters, MAX_CLUSTER_COUNT) });
    const [hub, issuer, authority] = await Promise.all([serveHub(), startTokenIssuer(), createCa({ rsa: true })]);
    deferCleanup(() => Promise.all([hub.stop(), issuer.stop()]));

    logProgress(`registering ${fleet.size} clusters`);
    await hub.admin.apply([issuer.buildManifest('corp')]);
    function buildClusterWithLogin(index) {
      const cluster = fleet.buildCluster(index);
      Object.assign(cluster.manifest.spec.identities[0], { login: { oidc: { clientID: 'kubernetes' } } });
      Object.assign(cluster.manifest.metadata.labels, { index: String(index) });
      return cluster;
    }
    const defaultRbac = [buildClusterRole('view', [buildRule(['list'], ['pods'])])];
    await populateHub({
      hub,
      fleet: { ...fleet, buildCluster: buildClusterWithLogin },
      defaultRbac,
      ca: authority.cert,
    });

    const token = await issuer.signToken({ sub: 'alice', groups: [PLATFORM_GROUP] });
    const path = join(createTempDirectory(), 'config');
    async function runSync(expectedSummary, ...flags) {
      const { stdout, stderr } = await hub.runCli(['kubeconfig', 'sync', '--kubeconfig', path, ...flags], { token });
      assert(stdout.includes(expectedSummary), stdout + stderr);
    }

    const { view: viewMs, ...syncMsByScenario } = await measureDurations(ROUND_COUNT, {
      async 'into an empty file'() {
        await rm(path, { force: true });
        await runSync(`(${fleet.size} added, 0 updated, 0 removed)`);
      },
      async view() {
        const { stdout } = await runKubectl(path, ['config', 'view', '--flatten']);
        assert.equal(stdout.match(/^- context:/gm)?.length, fleet.size);
      },
      'nothing changed': () => runSync('(0 added, 0 updated, 0 removed)'),
      'one cluster gone': () => runSync('(0 added, 0 updated, 1 removed)', '-l', 'index!=1'),
      'every credential changed': () =>
        runSync(`(1 added, ${fleet.size - 1} updated, 0 removed)`, '--command', 'other'),
    });
    const baseline = { name: 'kubectl config view --flatten', value: viewMs };
    for (const [scenario, value] of Object.entries(syncMsByScenario)) {
      reportResult({
        label: `Sync of ${fleet.size} clusters, ${scenario}`,
        value,
        unit: 'ms',
        baseline,
        target: { atMost: 2 },
      });
    }
  },
} satisfies BenchRow;
