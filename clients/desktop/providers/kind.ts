import * as z from 'zod';
import { withIsolatedTools } from './isolated-tools.ts';
import { aliasSchema, type BuiltInProvider, createOptionValidators, plainNameSchema } from './options.ts';
import { currentCluster, saveCluster } from './retrieved-cluster.ts';

const optionsSchema = z.strictObject({
  clusterName: plainNameSchema.optional().describe('the name of the cluster (default: kind)'),
  alias: aliasSchema,
});

export type KindOptions = z.infer<typeof optionsSchema>;

export const KIND_PROVIDER: BuiltInProvider<KindOptions> = {
  id: 'kind',
  description: 'a local kind cluster',
  defaultTools: { cli: 'kind' },
  ...createOptionValidators(optionsSchema),

  async register({ clusterName = 'kind', alias }, runtime) {
    const toolKubeconfig = await withIsolatedTools(runtime, ({ run, kubeconfig }) =>
      run('cli', ['export', 'kubeconfig', '--name', clusterName, '--kubeconfig', kubeconfig]),
    );
    return saveCluster(currentCluster(toolKubeconfig), { owner: `kind:${clusterName}`, alias }, runtime);
  },
};
