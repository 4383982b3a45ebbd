import * as z from 'zod';
import { awsRegionSchema } from '../../../shared/domain/secret-stores/providers/fields.ts';
import { withIsolatedTools } from './isolated-tools.ts';
import { aliasSchema, type BuiltInProvider, createOptionValidators, plainNameSchema } from './options.ts';
import { currentCluster, saveCluster, setCredentialPlugin } from './retrieved-cluster.ts';

const optionsSchema = z.strictObject({
  clusterName: plainNameSchema.describe('the name of the cluster'),
  region: awsRegionSchema.describe('its AWS region'),
  profile: z
    .string()
    .regex(/^\w[\w.@+/-]{0,127}$/, 'must be the name of an AWS profile')
    .optional()
    .describe('the AWS profile to use, now and for kubectl'),
  roleArn: z
    .string()
    .regex(/^arn:[a-z-]+:iam::\d{12}:role\/[\w+=,.@/-]{1,576}$/, 'must be the ARN of an IAM role')
    .optional()
    .describe('a role for kubectl to assume'),
  alias: aliasSchema,
});

export type EksOptions = z.infer<typeof optionsSchema>;

export const EKS_PROVIDER: BuiltInProvider<EksOptions> = {
  id: 'eks',
  description: 'an Amazon EKS cluster',
  defaultTools: { cli: 'aws' },
  ...createOptionValidators(optionsSchema),

  async register({ clusterName, region, profile, roleArn, alias }, runtime) {
    const args = ['eks', 'update-kubeconfig', '--name', clusterName, '--region', region];
    if (profile) args.push('--profile', profile);
    if (roleArn) args.push('--role-arn', roleArn);
    const toolKubeconfig = await withIsolatedTools(runtime, ({ run, kubeconfig }) =>
      run('cli', [...args, '--kubeconfig', kubeconfig]),
    );
    const retrieved = currentCluster(toolKubeconfig);
    // The entry's name is the cluster's ARN, which distinguishes clusters of the same name in different accounts.
    const owner = `eks:${retrieved.names.cluster}`;
    return saveCluster(setCredentialPlugin(retrieved, runtime.tools.cli), { owner, alias }, runtime);
  },
};
