import type { Demo } from '../../../infra/local/demo/demo.ts';
import { REVIEW_PATH } from '../../../shared/domain/reviews/protocol.ts';
import { getErrorMessage } from '../../../shared/platform/errors/fleetgate-error.ts';
import { createFedclient } from '../../fedclient/client.ts';
import { staticToken } from '../../fedclient/token-sources.ts';
import { connectHub } from '../../login/hub-connection.ts';
import { printTable } from '../output/output.ts';
import { CLUSTER_COLUMNS } from '../review/clusters.ts';

/** Sends example requests to the running demo over HTTP, as any client would, and prints their results. */
export async function showDemo(demo: Demo): Promise<void> {
  await printExampleReview(demo);
  await printExampleSecrets(demo);
  printNextSteps(demo);
}

async function printExampleReview({ url, tokens }: Demo): Promise<void> {
  const aliceClient = await connectHub({ url, token: tokens.alice });
  const { username, groups } = await aliceClient.whoami();
  console.log(`\n${username}, of group ${groups[0]}, asks which clusters she can reach:\n`);
  printTable(await aliceClient.clusters(), CLUSTER_COLUMNS);
}

async function printExampleSecrets({ url, workload }: Demo): Promise<void> {
  const { name, token, store, keys } = workload;
  const workloadClient = createFedclient({ server: url, token: staticToken(token) });

  async function requestSecret(key: string): Promise<{ key: string; result: string }> {
    try {
      const value = await workloadClient.fetchSecret({ store, key, property: 'password' });
      return { key, result: `served: ${value}` };
    } catch (error) {
      return { key, result: `denied: ${getErrorMessage(error)}` };
    }
  }

  console.log(`\nThe ServiceAccount ${name} asks for two secrets:\n`);
  const rows = await Promise.all(keys.map(requestSecret));
  printTable(rows, { KEY: ({ key }) => key, ANSWER: ({ result }) => result });
}

function printNextSteps({ url, tokens, workload }: Demo): void {
  const { token, store, keys } = workload;
  console.log('\nPaste this into another terminal to ask as bob@example.com:\n');
  console.log(`curl -s ${url}${REVIEW_PATH} -d '{}' -H 'Authorization: Bearer ${tokens.bob}'`);
  console.log('\nOr this, to fetch the secret as that ServiceAccount:\n');
  console.log(`curl -s -X POST ${url}/secretstore/${store}/secrets/${keys[0]} -H 'x-workload-token: ${token}'`);
  console.log(`\nOpen ${url} for the console, and choose "Sign in with demo".`);
  console.log('\nCtrl-C stops the hub.');
}
