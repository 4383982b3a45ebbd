import assert from 'node:assert';
import { randomUUID } from 'node:crypto';
import { createCa, type KeyPair } from './certificates.ts';
import { type ApiServerOptions, configureControlPlane } from './control-plane-config.ts';
import { acquireEtcd } from './etcd.ts';
import { writeKubeconfig } from './kubectl.ts';
import { createKubernetesApi, RBAC_PATH } from './kubernetes-api.ts';
import { type LabProcess, startProcess } from './processes.ts';
import { getProgramPath } from './programs.ts';
import { findFreePort } from './servers.ts';

const SYSTEM_NAMESPACES = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];

/** What a client needs to use a control plane. It is plain JSON, so another process can receive it. */
export interface ClusterConnection {
  url: string;
  caKeyPair: KeyPair;
  caFile: string;
  auditLogFile: string;
  /** The static token of each user. `admin` is in system:masters. */
  tokens: Record<string, string>;
}

/** Starts an API server on loopback, and returns the operations on its processes. */
export async function startControlPlane(options: ApiServerOptions) {
  const [etcd, port, authority] = await Promise.all([acquireEtcd(), findFreePort(), createCa()]);
  const storage = { etcdUrl: etcd.url, etcdPrefix: `/${randomUUID()}` };
  const config = await configureControlPlane(options, { port, authority, ...storage });
  const connection: ClusterConnection = {
    url: `https://127.0.0.1:${port}`,
    caKeyPair: { cert: authority.cert, key: authority.key },
    caFile: config.caFile,
    auditLogFile: config.auditLogFile,
    tokens: config.tokens,
  };
  const adminCredentials = { ca: authority.cert, token: config.tokens.admin };
  const api = createKubernetesApi(connection.url, adminCredentials);

  let apiServer: LabProcess;
  let controllerManager: LabProcess | undefined;

  async function startApiServer(): Promise<void> {
    apiServer = startProcess(getProgramPath('kube-apiserver'), config.apiServerFlags);
    await apiServer.waitUntilReady(async () => {
      await api.callApi('/readyz');
      // The server creates these namespaces in the background.
      for (const name of SYSTEM_NAMESPACES) await api.callApi(`/api/v1/namespaces/${name}`);
    });
  }

  async function startControllerManager(): Promise<void> {
    const kubeconfig = writeKubeconfig({ server: connection.url, ...adminCredentials });
    const flags = [`--kubeconfig=${kubeconfig}`, ...config.controllerManagerFlags];
    controllerManager = startProcess(getProgramPath('kube-controller-manager'), flags);
    await controllerManager.waitUntilReady(async () => {
      // `admin` aggregates `edit`, which aggregates `view`, so it is the last role to be complete.
      const { rules } = await api.callApi(`${RBAC_PATH}/clusterroles/admin`);
      assert(rules.some((rule: { resources: string[] }) => rule.resources.includes('pods/log')));
      await api.callApi('/api/v1/namespaces/default/serviceaccounts/default');
    });
  }

  async function stopControllerManager(): Promise<void> {
    await controllerManager?.stop();
  }

  try {
    await startApiServer();
  } catch (error) {
    await etcd.release();
    throw error;
  }

  return {
    connection,
    storage,
    api,
    startApiServer,
    stopApiServer: () => apiServer.stop(),
    startControllerManager,
    stopControllerManager,
    async stop(): Promise<void> {
      await Promise.all([stopControllerManager(), apiServer.stop()]);
      await etcd.release();
    },
  };
}

export type ControlPlane = Awaited<ReturnType<typeof startControlPlane>>;
