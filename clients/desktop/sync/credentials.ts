/**
 * The exec credentials that sync writes. The commands and flags are fixed in this file. A hub supplies only values, and
 * each must match a pattern, so a hub cannot make kubectl run another program or pass another flag.
 */
import type { ClusterLogin } from '../../../shared/domain/clusters/schema.ts';
import type { YamlMapping } from '../kubeconfig/kubeconfig.ts';

/** The values from which a `fleetgate token` command line is built. */
export interface TokenCommandSettings {
  readonly hubUrl: string;
  /** The name of the user's Issuer. */
  readonly issuer: string;
  /** The executable, and any leading arguments, with which kubectl starts `fleetgate`. */
  readonly command: readonly string[];
}

/** The ID of the Entra application that is the audience of every AKS API server. */
const AKS_SERVER_ID = '6dae42f8-4368-4678-94ff-3960e28e3630';

/** This excludes the metacharacters of cmd.exe, because the command may be a batch file. */
const OIDC_ARGUMENT = /^\w[\w.:/@+=~-]*$/;

/** This also excludes `file://`, which makes the AWS CLI read a file. */
const AWS_ARGUMENT = /^[A-Za-z0-9][\w-]*$/;

/** This credential yields the token for the hub, so it must be used only for the hub and its proxy. */
export function buildHubCredential(settings: TokenCommandSettings): YamlMapping {
  return buildFleetgateCredential(settings, []);
}

/** Returns undefined when `login` is absent, is of an unknown kind, or has a value that is not a safe argument. */
export function buildDirectCredential(
  settings: TokenCommandSettings,
  login: ClusterLogin | undefined,
): YamlMapping | undefined {
  if (login?.oidc) {
    const { clientID } = login.oidc;
    const scopes = [login.oidc.scopes ?? []].flat();
    if (!hasOnlySafeArguments([settings.issuer, clientID, ...scopes], OIDC_ARGUMENT)) return undefined;
    const scopeFlags = scopes.map((scope) => `--scope=${scope}`);
    return buildFleetgateCredential(settings, [
      `--issuer=${settings.issuer}`,
      `--client-id=${clientID}`,
      ...scopeFlags,
    ]);
  }
  if (login?.eks) {
    const { clusterName, region } = login.eks;
    if (!hasOnlySafeArguments([clusterName, region], AWS_ARGUMENT)) return undefined;
    const args = ['eks', 'get-token', '--region', region, '--cluster-name', clusterName, '--output', 'json'];
    return buildCloudCredential('aws', args);
  }
  if (login?.aks) {
    return buildCloudCredential('kubelogin', ['get-token', '--login', 'azurecli', '--server-id', AKS_SERVER_ID]);
  }
  return undefined;
}

function hasOnlySafeArguments(values: unknown[], pattern: RegExp): boolean {
  return values.every((value) => typeof value === 'string' && pattern.test(value));
}

function buildFleetgateCredential(settings: TokenCommandSettings, flags: string[]): YamlMapping {
  const command = settings.command[0];
  const args = [...settings.command.slice(1), 'token', `--hub=${settings.hubUrl}`, ...flags];
  return { exec: { apiVersion: 'client.authentication.k8s.io/v1', command, args, interactiveMode: 'IfAvailable' } };
}

function buildCloudCredential(command: string, args: string[]): YamlMapping {
  return {
    exec: { apiVersion: 'client.authentication.k8s.io/v1beta1', command, args, interactiveMode: 'IfAvailable' },
  };
}
