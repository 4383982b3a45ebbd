import { SYSTEM_NAMESPACE } from '../clusters/managed-objects.ts';
import type { Cluster } from '../clusters/schema.ts';
import { listTokenAccounts } from './service-accounts.ts';

const KUBECTL = `kubectl -n ${SYSTEM_NAMESPACE}`;

/**
 * Builds a one-line shell command that prints the tokens JSON of kubectl's current context, or nothing if a step fails.
 * The command contains no user input. It puts no token in a process's arguments, because `printf` is a shell built-in.
 */
export function buildTokensCommand({ spec }: Cluster): string | undefined {
  const accounts = listTokenAccounts(spec);
  if (accounts.length === 0) return undefined;

  const commandsByField: Record<string, string> = {};
  // When `spec.endpoint` is set, the kubeconfig has that address instead of the one that the hub calls.
  if (!(spec.server && spec.endpoint)) commandsByField.server = buildKubeconfigCommand('server');
  commandsByField.ca = buildKubeconfigCommand('certificate-authority-data');
  for (const { field, secret } of accounts) {
    commandsByField[field] = `${KUBECTL} get secret ${secret} -o 'go-template={{.data.token|base64decode}}'`;
  }

  const secrets = accounts.map(({ secret }) => `secret/${secret}`).join(' ');
  const steps = [
    `${KUBECTL} wait ${secrets} '--for=jsonpath={.data.token}' --timeout=60s >/dev/null`,
    ...Object.entries(commandsByField).map(([field, command]) => `${field}=$(${command})`),
    buildPrintCommand(Object.keys(commandsByField)),
  ];
  return `(${steps.join(' && ')})`;
}

/** Prints one field of the current context's cluster. `--flatten` inlines a CA that the kubeconfig names as a file. */
function buildKubeconfigCommand(clusterField: string): string {
  return `kubectl config view --minify --flatten -o 'jsonpath={.clusters[0].cluster.${clusterField}}'`;
}

/** Prints a JSON object that has one field for each of the shell's `variables`. */
function buildPrintCommand(variables: string[]): string {
  const format = variables.map((name) => `"${name}":"%s"`).join(',');
  const values = variables.map((name) => `"$${name}"`).join(' ');
  return `printf '{${format}}\\n' ${values}`;
}
