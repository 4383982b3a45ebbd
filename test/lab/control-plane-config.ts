import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { CertificateAuthority } from './certificates.ts';
import { createTempDirectory, createTempFile } from './temp-files.ts';

interface OidcOptions {
  /** The API server accepts only an issuer that serves TLS. */
  issuer: { url: string; ca?: string };
  /** Default: `kubernetes`. */
  audience?: string;
  /** Default: none. The username is the `sub` claim. */
  usernamePrefix?: string;
  /** Default: none. The groups are the `groups` claim. */
  groupsPrefix?: string;
}

export interface ApiServerOptions {
  /** The groups of each user that has a static token, in addition to `admin`. */
  users?: Record<string, string[]>;
  /** Makes the API server accept the tokens of an OpenID issuer. */
  oidc?: OidcOptions;
  /** Makes the API server write an audit log at the Metadata level. */
  audit?: boolean;
  /** The `iss` of ServiceAccount tokens. The default is the server's own URL, so that discovery works. */
  serviceAccountIssuer?: string;
}

interface ControlPlaneResources {
  port: number;
  etcdUrl: string;
  etcdPrefix: string;
  authority: CertificateAuthority;
}

function buildOidcFlags(oidc: OidcOptions): string[] {
  return [
    `--oidc-issuer-url=${oidc.issuer.url}`,
    `--oidc-ca-file=${createTempFile('oidc-ca.pem', oidc.issuer.ca ?? '')}`,
    `--oidc-client-id=${oidc.audience ?? 'kubernetes'}`,
    '--oidc-username-claim=sub',
    // `-` means no prefix. With an empty flag, the server would use the issuer URL.
    `--oidc-username-prefix=${oidc.usernamePrefix || '-'}`,
    '--oidc-groups-claim=groups',
    `--oidc-groups-prefix=${oidc.groupsPrefix ?? ''}`,
    '--oidc-signing-algs=RS256,ES256',
  ];
}

function buildAuditFlags(auditLogFile: string): string[] {
  const rules = [{ level: 'None', users: ['system:apiserver'] }, { level: 'Metadata' }];
  const policy = { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', omitStages: ['RequestReceived'], rules };
  return [
    `--audit-policy-file=${createTempFile('audit.json', JSON.stringify(policy))}`,
    `--audit-log-path=${auditLogFile}`,
    // The limit is in megabytes. A rotation would move events out of the file that the tests read.
    '--audit-log-maxsize=100000',
  ];
}

function createStaticTokens(groupsByUser: Record<string, string[]>) {
  const tokens: Record<string, string> = {};
  const lines: string[] = [];
  for (const [username, groups] of Object.entries(groupsByUser)) {
    tokens[username] = randomUUID();
    // The columns are the token, the username, the uid and, optionally, the groups.
    const columns = [tokens[username], username, username];
    if (groups.length > 0) columns.push(`"${groups.join(',')}"`);
    lines.push(`${columns.join(',')}\n`);
  }
  return { tokens, tokenFile: createTempFile('tokens.csv', lines.join('')) };
}

/** Writes the keys and configuration files of one control plane, and returns the flags of its programs. */
export async function configureControlPlane(options: ApiServerOptions, resources: ControlPlaneResources) {
  const { port, etcdUrl, etcdPrefix, authority } = resources;
  const servingKeyPair = await authority.issueServer();
  const caFile = createTempFile('ca.pem', authority.cert);
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const signingKeyFile = createTempFile('service-account.key', privateKey.export({ type: 'pkcs1', format: 'pem' }));
  const auditLogFile = join(createTempDirectory('audit'), 'audit.log');
  const { tokens, tokenFile } = createStaticTokens({ admin: ['system:masters'], ...options.users });

  const apiServerFlags = [
    `--etcd-servers=${etcdUrl}`,
    `--etcd-prefix=${etcdPrefix}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    `--secure-port=${port}`,
    '--endpoint-reconciler-type=none',
    '--service-cluster-ip-range=10.96.0.0/16',
    `--tls-cert-file=${createTempFile('serving.pem', servingKeyPair.cert)}`,
    `--tls-private-key-file=${createTempFile('serving.key', servingKeyPair.key)}`,
    `--client-ca-file=${caFile}`,
    '--authorization-mode=RBAC',
    `--token-auth-file=${tokenFile}`,
    `--service-account-issuer=${options.serviceAccountIssuer ?? `https://127.0.0.1:${port}`}`,
    `--service-account-key-file=${signingKeyFile}`,
    `--service-account-signing-key-file=${signingKeyFile}`,
    // These two flags make the server forward exec and attach to the fake kubelet without translating the protocol.
    '--kubelet-preferred-address-types=InternalIP',
    '--feature-gates=TranslateStreamCloseWebsocketRequests=false',
    ...(options.oidc ? buildOidcFlags(options.oidc) : []),
    ...(options.audit ? buildAuditFlags(auditLogFile) : []),
  ];
  const controllerManagerFlags = [
    '--leader-elect=false',
    '--secure-port=0',
    '--kube-api-qps=500',
    '--kube-api-burst=500',
    `--root-ca-file=${caFile}`,
    `--service-account-private-key-file=${signingKeyFile}`,
    '--controllers=clusterrole-aggregation,serviceaccount,serviceaccount-token,namespace,garbagecollector,root-ca-cert-publisher',
  ];
  return { apiServerFlags, controllerManagerFlags, tokens, caFile, auditLogFile };
}
