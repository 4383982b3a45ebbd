import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { decodeText } from '../../../shared/platform/documents/decode-text.ts';
import { FleetgateError, getErrorMessage } from '../../../shared/platform/errors/fleetgate-error.ts';
import { type Kubeconfig, parseKubeconfig } from './kubeconfig.ts';

export interface KubeconfigLocation {
  /** The file to write. Default: the first on the KUBECONFIG path, else `~/.kube/config`. */
  readonly kubeconfig?: string;
  /** Environment variables that override those of this process, such as the login shell's PATH and KUBECONFIG. */
  readonly env?: Readonly<Record<string, string | undefined>>;
}

/** One or more absolute paths of kubeconfig files. */
export type SearchPath = [string, ...string[]];

/** Returns the file to write and the files that kubectl loads together with it, in kubectl's order. */
export function getSearchPath({ kubeconfig, env }: KubeconfigLocation): SearchPath {
  const { KUBECONFIG = '' } = { ...process.env, ...env };
  const listedPaths = KUBECONFIG.split(delimiter)
    .filter(Boolean)
    .map((path) => resolve(path));
  const [firstPath = join(homedir(), '.kube', 'config'), ...otherPaths] = new Set(listedPaths);
  const searchPath: SearchPath = [firstPath, ...otherPaths];
  if (!kubeconfig) return searchPath;
  const explicitPath = resolve(kubeconfig);
  return searchPath.includes(explicitPath) ? searchPath : [explicitPath];
}

/** A missing file is read as an empty kubeconfig, as kubectl reads it. */
export async function readKubeconfig(path: string): Promise<Kubeconfig> {
  const text = await readFile(path).then(decodeText, (error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return '';
    throw new FleetgateError('Invalid', `cannot read ${path}: ${getErrorMessage(error)}`, { cause: error });
  });
  // Writing the replacement character back would lose the bytes that could not be decoded.
  if (text.includes('\uFFFD')) throw new FleetgateError('Invalid', `${path} is not UTF-8 text; save it as UTF-8`);
  return parseKubeconfig(text, path);
}
