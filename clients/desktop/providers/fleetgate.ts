import * as z from 'zod';
import { connectHub } from '../../login/hub-connection.ts';
import { syncKubeconfig } from '../sync/sync.ts';
import { type BuiltInProvider, createOptionValidators } from './options.ts';
import { getToolPath } from './provider.ts';

/** There is no option for the hub's URL, because a plugin must not choose where the user's token is sent. */
const optionsSchema = z.strictObject({
  labelSelector: z.string().max(4096).optional().describe('only the clusters whose labels match, such as env=prod'),
});

export type FleetgateOptions = z.infer<typeof optionsSchema>;

export const FLEETGATE_PROVIDER: BuiltInProvider<FleetgateOptions> = {
  id: 'fleetgate',
  description: 'every cluster that you can reach through the hub that you are signed in to',
  defaultTools: { cli: 'fleetgate' },
  ...createOptionValidators(optionsSchema),

  async register({ labelSelector }, runtime) {
    const command = runtime.fleetgateCommand ?? [getToolPath(runtime, 'cli')];
    const { summary, notes } = await syncKubeconfig(await connectHub(), { ...runtime, command, labelSelector });
    return { success: true, message: [summary, ...notes].join('\n') };
  },
};
