import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { runKubectl } from '../../lab/kubectl.ts';
import { createTempDirectory } from '../../lab/temp-files.ts';

/** Returns the text of a kubeconfig whose only context, cluster and user are all named `name`. */
export function buildKubeconfig(
  name,
  { server = `https://${name}.example.com`, user = { token: `${name}-token` } } = {},
) {
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    clusters: [{ name, cluster: { server } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    users: [{ name, user }],
  });
}

/** Returns a path in a new directory. When `content` is undefined, the file is not created. */
export function writeKubeconfigFile(content?) {
  const path = join(createTempDirectory('kube'), 'config');
  if (content !== undefined) writeFileSync(path, content);
  return path;
}

export const readText = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : undefined);

export async function runKubectlConfig(path, ...args) {
  const { code, stdout, stderr } = await runKubectl(path, ['config', ...args]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout;
}

/** Returns the entries, by name, that kubectl loads from the KUBECONFIG path `path`. */
export async function viewWithKubectl(path) {
  const view = JSON.parse(await runKubectlConfig(path, 'view', '--raw', '-o', 'json'));
  const indexByName = (kind) => Object.fromEntries((view[`${kind}s`] ?? []).map((entry) => [entry.name, entry[kind]]));
  return {
    current: view['current-context'],
    clusters: indexByName('cluster'),
    contexts: indexByName('context'),
    users: indexByName('user'),
  };
}

/** A kubeconfig with comments, anchors, unknown fields and an irregular layout. */
export const HAND_WRITTEN_KUBECONFIG = `# Work clusters
apiVersion: v1
kind: Config
x-team: {owner: payments}
current-context: dev   # keep
clusters:
    # The shared CA
    -   name: dev
        cluster: &shared
            server: 'https://dev.example.com'
            certificate-authority: ../certs/ca.pem
            x-unknown: 3.10
    -   name: dev2
        cluster:
            <<: *shared
            insecure-skip-tls-verify: no

contexts:
- {name: dev, context: {cluster: dev, user: dev}}
users:
- name: dev
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: ./bin/login
      args: [
        "--team", "a # b"
      ]
      installHint: |
        Ask IT.
        # Really.
# The end
`;
