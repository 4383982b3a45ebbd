import { getErrorMessage } from '../../../shared/platform/errors/fleetgate-error.ts';
import { AZURE_PROVIDER } from './azure.ts';
import { CLUSTER_API_PROVIDER } from './cluster-api.ts';
import { EKS_PROVIDER } from './eks.ts';
import { FLEETGATE_PROVIDER } from './fleetgate.ts';
import { GKE_PROVIDER } from './gke.ts';
import { KIND_PROVIDER } from './kind.ts';
import type { BuiltInProvider } from './options.ts';
import type { ClusterRegistrationProvider, ClusterRegistrationResult, ClusterRegistrationRuntime } from './provider.ts';
import { redactCredentials } from './redact.ts';

export const clusterRegistrationProviders: readonly BuiltInProvider[] = [
  FLEETGATE_PROVIDER,
  AZURE_PROVIDER,
  EKS_PROVIDER,
  GKE_PROVIDER,
  CLUSTER_API_PROVIDER,
  KIND_PROVIDER,
];

/**
 * Retrieves a cluster's credentials and merges them into the kubeconfig. `provider` is a provider, or the id of a
 * built-in one. The promise never rejects: a failure is a result, with credentials redacted from its message.
 */
export async function registerCluster(
  provider: string | ClusterRegistrationProvider,
  options: unknown,
  runtime: Partial<ClusterRegistrationRuntime> = {},
): Promise<ClusterRegistrationResult> {
  const resolvedProvider =
    typeof provider === 'string' ? clusterRegistrationProviders.find(({ id }) => id === provider) : provider;
  if (!resolvedProvider) {
    const providerIds = clusterRegistrationProviders.map(({ id }) => id);
    return createFailure(`unknown provider; there are ${providerIds.join(', ')}`);
  }
  try {
    if (!resolvedProvider.validateOptions(options)) {
      const message = `invalid options for ${resolvedProvider.id}`;
      const details = resolvedProvider.explainOptions?.(options);
      return createFailure(details ? `${message}: ${details}` : message);
    }
    const tools = runtime.tools ?? resolvedProvider.defaultTools ?? {};
    const result = await resolvedProvider.register(options, { ...runtime, tools });
    return result.success ? result : createFailure(redactCredentials(result.message, runtime.env));
  } catch (error) {
    return createFailure(redactCredentials(getErrorMessage(error), runtime.env));
  }
}

function createFailure(message: string): ClusterRegistrationResult {
  return { success: false, message };
}
