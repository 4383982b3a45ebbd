import { createCa } from '../lab/certificates.ts';
import { startCluster } from '../lab/cluster.ts';
import { startTokenIssuer } from '../lab/token-issuer.ts';
import { generateFleet } from './harness/fleet.ts';
import { readDefaultRbac } from './harness/fleet-hub.ts';
import type { BenchRow } from './harness/row.ts';
import { startDeployment } from './review/deployment.ts';
import { measureEmptyCache } from './review/empty-cache.ts';
import { measureGrowth, measureWholeFleet } from './review/growth.ts';
import { measureWarm } from './review/warm.ts';

export default {
  title: 'which clusters a caller can reach',
  requiredToolsets: ['kubernetes'],

  async run(bench) {
    const { seed, clusters, deferCleanup } = bench;
    const issuer = await startTokenIssuer({ tls: true });
    deferCleanup(issuer.stop);
    const cluster = await startCluster({ oidc: { issuer, audience: 'fleetgate' } });
    deferCleanup(cluster.stop);
    const inputs = { issuer, defaultRbac: await readDefaultRbac(cluster), ca: (await createCa({ rsa: true })).cert };
    const deployments = {
      small: await startDeployment(bench, generateFleet({ seed, clusters: Math.ceil(clusters / 10) }), inputs),
      large: await startDeployment(bench, generateFleet({ seed, clusters }), inputs),
    };

    await measureGrowth(bench, deployments, issuer);
    await measureWholeFleet(bench, deployments, issuer);
    await measureWarm(bench, deployments.large, issuer, cluster);
    await measureEmptyCache(bench, deployments.large, issuer);
  },
} satisfies BenchRow;
