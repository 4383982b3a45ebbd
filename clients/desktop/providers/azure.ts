import { delimiter, dirname, isAbsolute } from 'node:path';
import * as z from 'zod';
import { dnsLabelSchema } from '../../../shared/domain/resources/fields.ts';
import type { YamlMapping } from '../kubeconfig/kubeconfig.ts';
import { withIsolatedTools } from './isolated-tools.ts';
import { aliasSchema, type BuiltInProvider, createOptionValidators, plainNameSchema } from './options.ts';
import type { ClusterRegistrationRuntime } from './provider.ts';
import { currentCluster, saveCluster, setCredentialPlugin } from './retrieved-cluster.ts';

const optionsSchema = z
  .strictObject({
    subscriptionId: z.guid('must be a GUID').describe('the subscription that holds the cluster'),
    resourceGroup: z
      .string()
      .regex(/^[\p{L}\p{N}_][\p{L}\p{N}_.()-]{0,89}$/u, 'must be the name of a resource group')
      .describe('the resource group that holds the cluster'),
    clusterName: plainNameSchema.describe('the name of the cluster'),
    clusterType: z.enum(['aks', 'aksarc']).optional().describe('aks (the default), or aksarc for AKS on Arc'),
    managedNamespace: dnsLabelSchema.optional().describe('get credentials for this managed namespace only'),
    isAzureRBACEnabled: z.boolean().optional().describe('the cluster uses Azure RBAC, so always run kubelogin'),
    alias: aliasSchema,
  })
  .refine(({ clusterType, managedNamespace }) => clusterType !== 'aksarc' || !managedNamespace, {
    path: ['managedNamespace'],
    message: 'is not available on Arc clusters',
  });

export type AzureOptions = z.infer<typeof optionsSchema>;

export const AZURE_PROVIDER: BuiltInProvider<AzureOptions> = {
  id: 'azure',
  description: 'an AKS cluster, one of its managed namespaces, or an Arc cluster',
  defaultTools: { cli: 'az', kubelogin: 'kubelogin' },
  ...createOptionValidators(optionsSchema),

  async register(options, runtime) {
    const { subscriptionId, resourceGroup, clusterName, clusterType = 'aks', managedNamespace } = options;
    const commandArgs = managedNamespace
      ? ['aks', 'namespace', 'get-credentials', '--cluster-name', clusterName, '--name', managedNamespace]
      : [clusterType, 'get-credentials', '--name', clusterName];
    const scopeArgs = ['--resource-group', resourceGroup, '--subscription', subscriptionId];

    const retrieved = await withIsolatedTools(runtime, async ({ run, kubeconfig }) => {
      const unconverted = currentCluster(await run('cli', [...commandArgs, ...scopeArgs, '--file', kubeconfig]));
      const isEntraUser = options.isAzureRBACEnabled || unconverted.user.exec || unconverted.user['auth-provider'];
      if (!isEntraUser) return unconverted;
      // The credential that az writes prompts for a device code on a terminal, which a desktop app does not have.
      const conversionArgs = ['convert-kubeconfig', '--login', 'azurecli', '--kubeconfig', kubeconfig];
      return currentCluster(await run('kubelogin', conversionArgs));
    });

    const ownerSegments = [clusterType, subscriptionId, resourceGroup, clusterName, managedNamespace].filter(Boolean);
    const owner = `azure:${ownerSegments.join('/').toLowerCase()}`;
    // Each managed namespace gets its own entry names, so that several can be registered together with their cluster.
    const alias = options.alias ?? (managedNamespace && `${clusterName}/${managedNamespace}`);
    const cluster = setCredentialPlugin(retrieved, runtime.tools.kubelogin, buildKubeloginSettings(runtime));
    return saveCluster(cluster, { owner, alias }, runtime);
  },
};

/** kubelogin searches PATH for `az`, so the directory of a packaged `az` is prepended to the plugin's PATH. */
function buildKubeloginSettings({ tools, env }: ClusterRegistrationRuntime): YamlMapping {
  const azPath = tools.cli;
  if (!azPath || !isAbsolute(azPath)) return {};
  const searchPath = [dirname(azPath), env?.PATH ?? process.env.PATH].filter(Boolean).join(delimiter);
  return { env: [{ name: 'PATH', value: searchPath }] };
}
