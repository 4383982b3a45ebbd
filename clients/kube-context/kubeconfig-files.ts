import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve, sep } from 'node:path';
// The package's index would load a client for every Kubernetes API.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { decodeText } from '../../shared/platform/documents/decode-text.ts';
import { parseDocuments } from '../../shared/platform/documents/parse-documents.ts';
import { FleetgateError, getErrorMessage } from '../../shared/platform/errors/fleetgate-error.ts';

export interface KubeconfigSearch {
  /** The only file to read. Default: the files of `KUBECONFIG`, else `~/.kube/config`. */
  kubeconfig?: string;
  /** The files to search instead of those of `KUBECONFIG`. */
  searchPath?: string[];
}

interface UserFields {
  token?: string;
  tokenFile?: string;
  exec?: { command?: string };
}

interface KubeconfigDocument {
  users?: { user?: UserFields }[];
}

/**
 * Reads the files that kubectl would read, in its order. The library's own search is not used, because it lets the last
 * file take precedence, fails on a name that two files share, and falls back to localhost:8080.
 */
export function loadKubeconfigFiles({ kubeconfig, searchPath }: KubeconfigSearch) {
  const listedPaths = searchPath ?? process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  const searchedPaths = listedPaths.length > 0 ? listedPaths : [join(homedir(), '.kube', 'config')];
  const paths = kubeconfig ? [kubeconfig] : searchedPaths.filter((path) => existsSync(path));
  return { searchedPaths, files: paths.map(loadKubeconfigFile) };
}

function loadKubeconfigFile(path: string): KubeConfig {
  try {
    const documents = parseDocuments(decodeText(readFileSync(path)), path, { lastKeyWins: true }).filter(Boolean);
    if (documents.length > 1) throw new Error('it contains several YAML documents; list separate files in KUBECONFIG');
    const document = (documents[0] ?? {}) as KubeconfigDocument;
    for (const { user } of document.users ?? []) {
      if (user) resolveUserPaths(user, dirname(path));
    }
    const config = new KubeConfig();
    config.loadFromString(JSON.stringify(document), { onInvalidEntry: 'filter' });
    config.makePathsAbsolute(dirname(path));
    return config;
  } catch (error) {
    // The message of a FleetgateError, which comes from the parser, already starts with the path.
    const pathPrefix = error instanceof FleetgateError ? '' : `${path}: `;
    throw new FleetgateError('Invalid', `cannot read the kubeconfig ${pathPrefix}${getErrorMessage(error)}`);
  }
}

/** Resolves `tokenFile` and `exec.command` against `directory`, which kubectl does and the library does not. */
function resolveUserPaths(user: UserFields, directory: string): void {
  const tokenPath = user.tokenFile && resolve(directory, user.tokenFile);
  if (tokenPath && existsSync(tokenPath)) user.token = decodeText(readFileSync(tokenPath)).trim();
  if (user.exec?.command?.includes(sep)) user.exec.command = resolve(directory, user.exec.command);
}
