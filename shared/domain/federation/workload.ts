/** The authenticated caller of the broker, with the attributes that a policy can match. */
export interface Workload {
  /** The name of a trusted issuer. */
  issuer: string;
  issuerLabels?: Record<string, string>;
  claims: Record<string, unknown>;
}

export interface ServiceAccount {
  namespace: string;
  name: string;
}

/** Parses `namespace/name`, the form that policies and commands use. */
export function parseServiceAccount(text: string): ServiceAccount | undefined {
  const { namespace, name } = /^(?<namespace>[^:/\s]+)\/(?<name>[^:/\s]+)$/.exec(text)?.groups ?? {};
  return namespace && name ? { namespace, name } : undefined;
}
