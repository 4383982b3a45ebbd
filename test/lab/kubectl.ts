import { type RunOptions, runProcess } from './processes.ts';
import { getProgramPath } from './programs.ts';
import { createTempDirectory, createTempFile } from './temp-files.ts';

let cacheDirectory: string | undefined;

/** Writes a kubeconfig with one context, and returns its path. */
export function writeKubeconfig(target: { name?: string; server: string; ca: string; token: string }): string {
  const { name = 'lab', server, ca, token } = target;
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    clusters: [{ name, cluster: { server, 'certificate-authority-data': btoa(ca) } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
  };
  return createTempFile('kubeconfig', JSON.stringify(kubeconfig));
}

/** With these variables, kubectl uses neither the developer's own configuration nor their cache. */
export function getKubectlEnvironment(kubeconfig: string) {
  cacheDirectory ??= createTempDirectory('kubectl');
  return { KUBECONFIG: kubeconfig, KUBECACHEDIR: cacheDirectory, KUBERC: 'off' };
}

export function runKubectl(kubeconfig: string, args: string[], options: RunOptions = {}) {
  return runProcess(getProgramPath('kubectl'), args, {
    ...options,
    env: { ...getKubectlEnvironment(kubeconfig), ...options.env },
  });
}
