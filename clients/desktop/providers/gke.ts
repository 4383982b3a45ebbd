import * as z from 'zod';
import { dnsLabelSchema } from '../../../shared/domain/resources/fields.ts';
import { withIsolatedTools } from './isolated-tools.ts';
import { aliasSchema, type BuiltInProvider, createOptionValidators } from './options.ts';
import { currentCluster, saveCluster, setCredentialPlugin } from './retrieved-cluster.ts';

const optionsSchema = z.strictObject({
  project: z
    .string()
    .regex(/^([a-z0-9][a-z0-9.-]{0,62}:)?[a-z][a-z0-9-]{0,29}$/, 'must be a project ID')
    .describe('the ID of the project'),
  location: dnsLabelSchema.describe('the region or zone of the cluster'),
  clusterName: dnsLabelSchema.describe('the name of the cluster'),
  isRegional: z.boolean().optional().describe('the location must be a region'),
  alias: aliasSchema,
});

export type GkeOptions = z.infer<typeof optionsSchema>;

export const GKE_PROVIDER: BuiltInProvider<GkeOptions> = {
  id: 'gke',
  description: 'a Google Kubernetes Engine cluster',
  defaultTools: { cli: 'gcloud', authPlugin: 'gke-gcloud-auth-plugin' },
  ...createOptionValidators(optionsSchema),

  async register({ project, location, clusterName, isRegional, alias }, runtime) {
    const commandArgs = ['container', 'clusters', 'get-credentials', clusterName];
    const args = [...commandArgs, getLocationFlag(isRegional), location, '--project', project, '--quiet'];
    const retrieved = currentCluster(await withIsolatedTools(runtime, ({ run }) => run('cli', args)));
    const owner = `gke:${project}/${location}/${clusterName}`;
    return saveCluster(setCredentialPlugin(retrieved, runtime.tools.authPlugin), { owner, alias }, runtime);
  },
};

function getLocationFlag(isRegional: boolean | undefined): string {
  if (isRegional === undefined) return '--location';
  return isRegional ? '--region' : '--zone';
}
