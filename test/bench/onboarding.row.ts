import assert from 'node:assert';
import https from 'node:https';
import { createCa } from '../lab/certificates.ts';
import { startCluster } from '../lab/cluster.ts';
import { serveHub } from '../lab/hub.ts';
import { startServer } from '../lab/servers.ts';
import { createTempFile } from '../lab/temp-files.ts';
import { startTokenIssuer } from '../lab/token-issuer.ts';
import type { BenchRow } from './harness/row.ts';
import { measureSeconds } from './harness/timing.ts';

const GROWTH_FACTOR = 10;
const MAX_CONTEXT_COUNT = 800;

/** Starts a reverse proxy that drops the first path segment, which gives one API server any number of URLs. */
async function startGateway(cluster) {
  const authority = await createCa();
  const agent = new https.Agent({ keepAlive: true, ca: cluster.ca });
  const gateway = await startServer(
    (request, response) => {
      const { method, headers, url } = request;
      const upstreamRequest = https.request(
        cluster.url + url.replace(/^\/[^/]+/, ''),
        { agent, method, headers },
        (upstreamResponse) =>
          upstreamResponse.pipe(response.writeHead(upstreamResponse.statusCode, upstreamResponse.headers)),
      );
      request.pipe(upstreamRequest.on('error', () => response.destroy()));
    },
    await authority.issueServer(),
  );
  return { ...gateway, caFile: createTempFile('ca', authority.cert) };
}

function writeFleetKubeconfig(contextCount: number, gateway, token: string): string {
  const names = Array.from({ length: contextCount }, (_, index) => `cluster-${index}`);
  const buildClusterEntry = (name) => ({ server: `${gateway.url}/${name}`, 'certificate-authority': gateway.caFile });
  const config = {
    clusters: names.map((name) => ({ name, cluster: buildClusterEntry(name) })),
    users: [{ name: 'admin', user: { token } }],
    contexts: names.map((name) => ({ name, context: { cluster: name, user: 'admin' } })),
  };
  return createTempFile('config', JSON.stringify(config));
}

export default {
  title: '`cluster add --all-contexts`, with one real API server behind every context',
  requiredToolsets: ['kubernetes'],

  async run({ clusters, reportResult, deferCleanup }) {
    const [cluster, issuer] = await Promise.all([startCluster(), startTokenIssuer()]);
    const gateway = await startGateway(cluster);
    deferCleanup(() => Promise.all([gateway.stop(), cluster.stop(), issuer.stop()]));

    async function measureOnboarding(contextCount: number) {
      const hub = await serveHub();
      deferCleanup(hub.stop);
      await hub.admin.apply([issuer.buildManifest('corp')]);
      const kubeconfig = writeFleetKubeconfig(contextCount, gateway, cluster.tokens.admin);
      async function addAllContexts(expectedResult: string) {
        const args = ['cluster', 'add', '--all-contexts', '--issuer', 'corp', '--kubeconfig', kubeconfig];
        const { stderr } = await hub.runCli(args, { timeoutMs: 1_800_000 });
        assert(stderr.endsWith(`\n${contextCount} ${expectedResult}\n`), stderr.slice(-2000));
      }
      const firstRun = await measureSeconds(() => addAllContexts('added'));
      const secondRun = await measureSeconds(() => addAllContexts('unchanged'));
      await hub.stop();
      return { firstRun, secondRun };
    }

    const contextCount = GROWTH_FACTOR * Math.ceil(Math.min(clusters, MAX_CONTEXT_COUNT) / GROWTH_FACTOR);
    const smallFleetSeconds = await measureOnboarding(contextCount / GROWTH_FACTOR);
    const largeFleetSeconds = await measureOnboarding(contextCount);
    const labels = { firstRun: `${contextCount} clusters, to Ready`, secondRun: 'The same again' };
    for (const [run, label] of Object.entries(labels)) {
      const baseline = { name: 'a tenth as many', value: smallFleetSeconds[run] };
      reportResult({
        label,
        value: largeFleetSeconds[run],
        unit: 's',
        baseline,
        target: { atMost: 1.2 * GROWTH_FACTOR },
      });
    }
  },
} satisfies BenchRow;
