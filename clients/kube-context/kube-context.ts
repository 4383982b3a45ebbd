import type { RequestOptions } from 'node:https';
// The package's index would load a client for every Kubernetes API.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { FleetgateError, getErrorMessage } from '../../shared/platform/errors/fleetgate-error.ts';
import { createPluginAuthenticator } from './credential-plugin.ts';
import { type KubeconfigSearch, loadKubeconfigFiles } from './kubeconfig-files.ts';

export interface ContextChoice extends KubeconfigSearch {
  /** The name of a context. Default: the current context. */
  context?: string;
}

export interface KubeContext {
  /** The context's name. */
  name: string;
  /** The API server's URL, without a trailing slash. */
  server: string;
  /** Returns the agent, TLS settings and headers for requests. Each call runs the user's credential plugin, if any. */
  getRequestOptions(): Promise<RequestOptions>;
}

/** Returns the context that kubectl would use. In a pod without a kubeconfig, that is the pod's own ServiceAccount. */
export function loadKubeContext(choice: ContextChoice): KubeContext {
  const { files, searchedPaths } = loadKubeconfigFiles(choice);
  if (files.length > 0) return toKubeContext(mergeFiles(files, choice.context));
  if (!process.env.KUBERNETES_SERVICE_HOST || choice.context) throw createNoKubeconfigError(searchedPaths);
  const config = new KubeConfig();
  config.loadFromCluster();
  return toKubeContext(config);
}

/** Returns a loader for every context, by name, so that one invalid context does not prevent the use of the others. */
export function loadKubeContexts(search: KubeconfigSearch): Map<string, () => KubeContext> {
  const { files, searchedPaths } = loadKubeconfigFiles(search);
  if (files.length === 0) throw createNoKubeconfigError(searchedPaths);
  const names = files.flatMap(({ contexts }) => contexts.map(({ name }) => name));
  return new Map(names.map((name) => [name, () => toKubeContext(mergeFiles(files, name))]));
}

function createNoKubeconfigError(searchedPaths: string[]): FleetgateError {
  const message = `there is no kubeconfig at ${searchedPaths.join(' or ')}; name one with --kubeconfig`;
  return new FleetgateError('Invalid', message);
}

/** The library uses the first entry of each name, so the first of `files` takes precedence, as it does for kubectl. */
function mergeFiles(files: KubeConfig[], contextName: string | undefined): KubeConfig {
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: files.flatMap((file) => file.clusters),
    users: files.flatMap((file) => file.users),
    contexts: files.flatMap((file) => file.contexts),
    currentContext: contextName ?? files.find((file) => file.currentContext)?.currentContext ?? '',
  });
  // The library applies a cluster's CA only for a context that has a user.
  if (!config.getCurrentUser()) config.users.push({ name: config.getContextObject(config.currentContext)?.user ?? '' });
  return config;
}

function toKubeContext(config: KubeConfig): KubeContext {
  const name = config.currentContext;
  if (!name) throw new FleetgateError('Invalid', 'the kubeconfig has no current context; name one with --context');
  const cluster = config.getCurrentCluster();
  if (!cluster) throw new FleetgateError('Invalid', `the kubeconfig has no context ${name}, or not its cluster`);

  const user = config.getCurrentUser();
  if (user?.exec) {
    // The library prefers its own plugin runner to an added authenticator, so it must not see `exec`.
    config.users = [{ ...user, exec: undefined }];
    config.addAuthenticator(createPluginAuthenticator(user.exec, cluster));
  }

  return {
    name,
    server: cluster.server.replace(/\/+$/, ''),
    async getRequestOptions() {
      const options: RequestOptions = {};
      await config.applyToHTTPSOptions(options).catch((error) => {
        // The message of a SyntaxError would quote the plugin's output, which may contain a token.
        const reason =
          error instanceof SyntaxError ? 'its credential plugin did not print JSON' : getErrorMessage(error).trim();
        throw new FleetgateError('Invalid', `cannot use context ${name}: ${reason}`);
      });
      return options;
    },
  };
}
