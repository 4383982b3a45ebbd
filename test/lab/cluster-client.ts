import assert from 'node:assert';
import { readFileSync } from 'node:fs';
import { loadCa } from './certificates.ts';
import type { ClusterConnection } from './control-plane.ts';
import { runKubectl, writeKubeconfig } from './kubectl.ts';
import { createKubernetesApi } from './kubernetes-api.ts';
import type { RunOptions } from './processes.ts';

/** What tests do with a real cluster, private or shared. `contextName` names the entries of its kubeconfigs. */
export function createClusterClient(connection: ClusterConnection, contextName?: string) {
  const { url, caKeyPair, caFile, auditLogFile, tokens } = connection;
  const ca = caKeyPair.cert;
  const api = createKubernetesApi(url, { ca, token: tokens.admin });
  const writeTokenKubeconfig = (token: string) => writeKubeconfig({ name: contextName, server: url, ca, token });
  const kubeconfig = writeTokenKubeconfig(tokens.admin);

  return {
    ...api,
    url,
    ca,
    caFile,
    /** The API server accepts the client certificates that this CA issues. */
    authority: loadCa(caKeyPair),
    /** The static token of each user. `admin` is in system:masters. */
    tokens,
    /** The path of the admin's kubeconfig. */
    kubeconfig,
    writeKubeconfig: writeTokenKubeconfig,
    runKubectl: (args: string[], options?: RunOptions) => runKubectl(kubeconfig, args, options),

    /** Returns all roles and bindings, as the JSON text of a List. */
    async dumpRbac(): Promise<string> {
      const kinds = 'clusterroles,roles,clusterrolebindings,rolebindings';
      const { code, stdout, stderr } = await runKubectl(kubeconfig, ['get', kinds, '-A', '-o', 'json']);
      assert.equal(code, 0, stderr);
      return stdout;
    },

    createNamespaces: (...names: string[]) =>
      api.applyObjects(...names.map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }))),

    readAuditEvents() {
      // The text after the last newline is empty, or is an event that the server is still writing.
      const lines = readFileSync(auditLogFile, 'utf8').split('\n').slice(0, -1);
      return lines.map((line) => JSON.parse(line));
    },
  };
}

export type ClusterClient = ReturnType<typeof createClusterClient>;
