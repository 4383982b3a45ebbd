import type { Clock } from '../../../shared/platform/clock/clock.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { loadKubeContext } from '../../kube-context/kube-context.ts';
import { connectHub, findHub } from '../../login/hub-connection.ts';
import { printProgress } from '../output/output.ts';
import { printPhase } from './readiness.ts';
import { type AddClusterFlags, registerWithHub } from './registration.ts';

export async function addCluster(clusterId: string | undefined, flags: AddClusterFlags, clock: Clock): Promise<void> {
  if (!clusterId) throw new FleetgateError('Invalid', 'give the cluster an id, or use --all-contexts');
  if (flags.dryRun) throw new FleetgateError('Invalid', '--dry-run needs --all-contexts');

  const target = await findHub(clock);
  const hub = await connectHub(target);
  const context = loadKubeContext(flags);
  const { cluster, warnings } = await registerWithHub({
    hub,
    target,
    clusterId,
    context,
    flags,
    clock,
    onProgress: printProgress,
  });
  for (const warning of warnings) printProgress(`Warning: ${warning}`);
  printPhase(cluster);
}
