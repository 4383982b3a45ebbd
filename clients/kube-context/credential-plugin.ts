/**
 * Runs a kubeconfig user's exec credential plugin as kubectl does. The library's own runner is not used, because it
 * sets no `KUBERNETES_EXEC_INFO`, hides the plugin's prompts, never closes its standard input, and has no timeout.
 */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Authenticator } from '@kubernetes/client-node/dist/auth.js';
import type { Cluster } from '@kubernetes/client-node/dist/config_types.js';

/** The `exec` field of a kubeconfig user. */
interface ExecConfig {
  apiVersion?: string;
  command?: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  provideClusterInfo?: boolean;
  interactiveMode?: string;
}

/** The `status` of the ExecCredential that a plugin prints. */
interface ExecCredentialStatus {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
}

/** The timeout allows for an interactive sign-in in a browser. */
const PLUGIN_TIMEOUT_MS = 5 * 60_000;

/**
 * Returns an authenticator, for `KubeConfig.addAuthenticator`, that runs the plugin of `exec` each time it is applied.
 */
export function createPluginAuthenticator(exec: ExecConfig, cluster: Cluster): Authenticator {
  return {
    isAuthProvider: () => true,
    async applyAuthentication(_user, options) {
      const { token, clientCertificateData, clientKeyData } = parseCredential(await runPlugin(exec, cluster));
      if (clientCertificateData) options.cert = clientCertificateData;
      if (clientKeyData) options.key = clientKeyData;
      if (token) options.headers = { ...(options.headers as Record<string, string>), Authorization: `Bearer ${token}` };
    },
  };
}

/** Returns the plugin's standard output. If the plugin fails, the error's message is its standard error. */
async function runPlugin(exec: ExecConfig, cluster: Cluster): Promise<string> {
  if (!exec.command) throw new Error('its credential plugin has no exec.command');
  const isInteractive = Boolean(process.stdin.isTTY) && exec.interactiveMode !== 'Never';
  const pluginEnv = Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value]));
  const plugin = spawn(exec.command, exec.args ?? [], {
    env: { ...process.env, ...pluginEnv, KUBERNETES_EXEC_INFO: formatExecInfo(exec, cluster, isInteractive) },
    stdio: [isInteractive ? 'inherit' : 'ignore', 'pipe', 'pipe'],
    signal: AbortSignal.timeout(PLUGIN_TIMEOUT_MS),
  });

  const stdoutChunks: Buffer[] = [];
  const stderrChunks: Buffer[] = [];
  plugin.stdout.on('data', (chunk) => stdoutChunks.push(chunk));
  plugin.stderr.on('data', (chunk) => stderrChunks.push(chunk));
  if (process.stderr.isTTY) plugin.stderr.pipe(process.stderr);

  await once(plugin, 'close');
  if (plugin.exitCode !== 0) throw new Error(Buffer.concat(stderrChunks).toString());
  return Buffer.concat(stdoutChunks).toString();
}

function formatExecInfo(
  { apiVersion, provideClusterInfo }: ExecConfig,
  cluster: Cluster,
  interactive: boolean,
): string {
  const clusterInfo = {
    server: cluster.server,
    'certificate-authority-data': cluster.caData,
    'tls-server-name': cluster.tlsServerName,
  };
  const spec = provideClusterInfo ? { interactive, cluster: clusterInfo } : { interactive };
  return JSON.stringify({ apiVersion, kind: 'ExecCredential', spec });
}

function parseCredential(stdout: string): ExecCredentialStatus {
  const credential: { status?: ExecCredentialStatus } | null = JSON.parse(stdout);
  if (!credential?.status) throw new Error('its credential plugin printed no status');
  return credential.status;
}
