import * as z from 'zod';
import { dnsLabelSchema, dnsNameSchema } from '../../../shared/domain/resources/fields.ts';
import { decodeText } from '../../../shared/platform/documents/decode-text.ts';
import { FleetgateError } from '../../../shared/platform/errors/fleetgate-error.ts';
import { createContextApi } from '../../kube-context/connect.ts';
import { isMapping, parseKubeconfig, type YamlMapping } from '../kubeconfig/kubeconfig.ts';
import { getSearchPath } from '../kubeconfig/search-path.ts';
import { aliasSchema, type BuiltInProvider, contextNameSchema, createOptionValidators } from './options.ts';
import { currentCluster, type RetrievedCluster, saveCluster } from './retrieved-cluster.ts';

const optionsSchema = z.strictObject({
  managementContext: contextNameSchema.describe('the context of the management cluster'),
  namespace: dnsLabelSchema.describe('the namespace of the Cluster object'),
  clusterName: dnsNameSchema.describe('the name of the workload cluster'),
  alias: aliasSchema,
});

export type ClusterApiOptions = z.infer<typeof optionsSchema>;

const SECRET_TYPE = 'cluster.x-k8s.io/secret';

/** Write access to the Secret must not allow running a command on this machine, or making kubectl send a local file. */
const ALLOWED_FIELDS = {
  cluster: ['server', 'certificate-authority-data', 'tls-server-name', 'proxy-url', 'extensions'],
  user: ['client-certificate-data', 'client-key-data', 'token', 'extensions'],
};

export const CLUSTER_API_PROVIDER: BuiltInProvider<ClusterApiOptions> = {
  id: 'cluster-api',
  description: 'a Cluster API workload cluster, from its Secret in the management cluster',
  ...createOptionValidators(optionsSchema),

  async register({ managementContext, namespace, clusterName, alias }, runtime) {
    const { loadKubeContext } = await import('../../kube-context/kube-context.ts');
    // The destination may be a separate file, while `managementContext` is in the user's default kubeconfig.
    const searchPath = [...getSearchPath(runtime), ...getSearchPath({ env: runtime.env })];
    const { server, getRequestOptions } = loadKubeContext({ searchPath, context: managementContext });
    const api = createContextApi(server, await getRequestOptions());
    const secretName = `${clusterName}-kubeconfig`;
    const secret = await api.request<YamlMapping>('GET', `/api/v1/namespaces/${namespace}/secrets/${secretName}`);

    const owner = `cluster-api:${managementContext}/${namespace}/${clusterName}`;
    const retrieved = parseKubeconfigSecret(secret, `Secret ${namespace}/${secretName}`);
    return saveCluster(retrieved, { owner, alias }, runtime);
  },
};

/** `source` identifies the Secret in error messages. */
function parseKubeconfigSecret({ type, data }: YamlMapping, source: string): RetrievedCluster {
  const createSecretError = (reason: string) => new FleetgateError('Unprocessable', `${source} ${reason}`);
  if (type !== SECRET_TYPE) throw createSecretError(`is not of type ${SECRET_TYPE}`);
  if (!isMapping(data) || typeof data.value !== 'string') throw createSecretError('has no key "value"');

  const text = decodeText(Buffer.from(data.value, 'base64'));
  const retrieved = currentCluster(parseKubeconfig(text, source));
  for (const kind of ['cluster', 'user'] as const) {
    for (const [field, value] of Object.entries(retrieved[kind])) {
      if (value && !ALLOWED_FIELDS[kind].includes(field)) {
        throw createSecretError(`sets ${JSON.stringify(field)}; only an inline CA, certificate or token is accepted`);
      }
    }
  }
  return retrieved;
}
