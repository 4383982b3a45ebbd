/** A deployment's settings. The construct writes them to environment variables, and the entry points read them. */
export interface Settings {
  table: string;
  /** The ARN of the KMS key that encrypts credentials. The key is always in the home region. */
  key: string;
  url: string;
  proxyUrl: string;
  queueUrl: string;
  scanFunction: string;
  auditLogGroup: string;
  /** The issuer, admins and auditors, as JSON. */
  trust: string;
  /** A comma-separated list. */
  protectedNamespaces: string;
  /** The only host name on which the gateway verifies client certificates. */
  mutualTlsDomain: string;
  /** This is set only for a function that reads a replica of the table. */
  homeRegion: string;
  /** The value of the metrics' `Hub` dimension. Without it no metrics are written. */
  metricsHub: string;
}

/** Converts a setting's name such as `proxyUrl` to that of its variable, `FLEETGATE_PROXY_URL`. */
function toVariableName(settingName: string): string {
  return `FLEETGATE_${settingName.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
}

export function toEnvironment(settings: Partial<Settings>): Record<string, string> {
  const environment: Record<string, string> = {};
  for (const [name, value] of Object.entries(settings)) {
    if (value !== undefined) environment[toVariableName(name)] = value;
  }
  return environment;
}

export function getOptionalSetting(name: keyof Settings): string | undefined {
  return process.env[toVariableName(name)];
}

export function getSetting(name: keyof Settings): string {
  const value = getOptionalSetting(name);
  if (value === undefined) throw new Error(`${toVariableName(name)} is not set`);
  return value;
}

/** Returns the non-empty entries of a comma-separated setting. */
export function getListSetting(name: keyof Settings): string[] {
  const entries = getOptionalSetting(name)?.split(',') ?? [];
  return entries.filter((entry) => entry !== '');
}
