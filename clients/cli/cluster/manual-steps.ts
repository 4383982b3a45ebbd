/** The steps of `cluster add` as separate commands, for a hub admin who is not an admin of the cluster. */

import type { PusherHub } from '../../../shared/api/clusters.ts';
import { getCapabilities } from '../../../shared/domain/clusters/modes.ts';
import { decodeText } from '../../../shared/platform/documents/decode-text.ts';
import { parseDocuments } from '../../../shared/platform/documents/parse-documents.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import type { Cluster } from '../../api/index.ts';
import { connectHub, findHub, type HubTarget } from '../../login/hub-connection.ts';
import { getInputName, readInput } from '../input/input.ts';
import { printPhase, runSync, saveTokensAndSync } from './readiness.ts';

interface BootstrapFlags {
  tokensCommand?: boolean;
  hubUrl?: string;
}

export async function printBootstrap(clusterId: string, flags: BootstrapFlags): Promise<void> {
  const target = await findHub();
  const hub = await connectHub(target);
  const { spec } = await hub.get('clusters', clusterId);
  const hubAddress = getPusherHubAddress(spec, target, flags.hubUrl);
  const { manifest, tokensCommand } = await hub.bootstrapSteps(clusterId, hubAddress);

  if (!flags.tokensCommand) process.stdout.write(manifest);
  else if (tokensCommand) console.log(tokensCommand);
  else throw new FleetgateError('Invalid', `the hub needs no token for cluster ${clusterId}`);
}

/** Returns the URL and CA with which the cluster's CronJob connects to the hub, or neither if it has no CronJob. */
export function getPusherHubAddress(spec: Cluster['spec'], target: HubTarget, hubUrlFlag?: string): PusherHub {
  return getCapabilities(spec).pushesSnapshots ? { hubURL: hubUrlFlag ?? target.url, hubCA: target.ca } : {};
}

export async function saveTokensFile(clusterId: string, { filename }: { filename: string }): Promise<void> {
  const inputName = getInputName(filename);
  const documents = parseDocuments(decodeText(await readInput(filename)), inputName);
  const tokens = documents[0];
  if (documents.length !== 1 || typeof tokens !== 'object' || tokens === null) {
    const advice = `\`fleetgate cluster bootstrap ${clusterId} --tokens-command\` gives the command that prints it`;
    throw new FleetgateError('Invalid', `${inputName} does not hold one tokens JSON; ${advice}`);
  }
  const hub = await connectHub();
  printPhase(await saveTokensAndSync(hub, clusterId, tokens));
}

export async function reconcileCluster(clusterId: string): Promise<void> {
  const hub = await connectHub();
  printPhase(await runSync(hub, clusterId));
}
